"""Where sentences end, in any script."""

import regex

# Unicode counts Burmese's comma among the marks that end a sentence.
_MARK = r"(?!၊)[\p{Sentence_Terminal}…]"
# French sets its closing quote apart. German opens with the same one, but puts no space after it.
_CLOSERS = r"(?:[\p{Quotation_Mark}\p{Close_Punctuation}]| [»›”](?= |$))*+"
# Marks that need no space after them. Outside Japanese prose, the wide dot stands in numbers and names.
_UNSPACED_MARK = r"(?:[。｡！？।॥؟۔።။។]|(?<=\p{Hiragana})．)"
# A quote that could also open the next sentence is left to that one. 》 closes a title, not a sentence.
_UNSPACED = rf"{_UNSPACED_MARK}(?!{_UNSPACED_MARK}|》)[\p{{Final_Punctuation}}\p{{Close_Punctuation}}]* ?"
# "3." may be an ordinal, but not in "COVID-19." or "10:30."
_ORDINAL = r"(?<!\p{L}-|\d:)\d{1,2}"
# A full stop after such a number, an initial or a title. Before a closing quote it ends the sentence.
_SHORTENED = rf"(?<=\b(?:{_ORDINAL}|\p{{L}}|\p{{Lu}}\p{{Ll}}|Mrs|Prof))\.(?!\p{{Quotation_Mark}})"
# Not every small letter: Georgian has no others to begin a sentence with.
_SMALL_LETTER = r"\p{Changes_When_Titlecased}"

# A window must be cut somewhere, so any mark will do. A sentence is cut off only where it surely ends.
POSSIBLE_END = regex.compile(rf"{_MARK}{_CLOSERS} |{_UNSPACED}")
SURE_END = regex.compile(rf"(?!{_SHORTENED}){_MARK}{_CLOSERS} (?!{_SMALL_LETTER})|{_UNSPACED}")
