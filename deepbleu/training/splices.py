"""New translations, spliced from those of one source.

They differ from a real one in a single passage, and their errors are those that machines make. Nobody has
rated them, so they serve only where a teacher labels every text.
"""

from dataclasses import replace
from random import Random

from deepbleu.training.data import Candidate, Group
from deepbleu.training.synthetic import WORD

_TRIES = 3
_REFERENCE_ODDS = 0.2
# A passage reaches over at most so many of the words that both texts have.
_LONGEST_REACH = 5


def with_splices(group: Group, per_translation: float, rng: Random) -> Group:
    """The group with up to so many new candidates for each that it has. They have no target yet."""
    wanted = int(per_translation * len(group.candidates) + rng.random())
    if not wanted:
        return group
    texts = [candidate.text for candidate in group.candidates]
    translations, reference = [WORD.findall(text) for text in texts], WORD.findall(group.ref)
    known = {group.ref, *texts}
    added: list[Candidate] = []
    for _ in range(_TRIES * wanted):
        if len(translations) > 1 and rng.random() > _REFERENCE_ODDS:
            host, donor = rng.sample(translations, 2)
        else:
            host, donor = rng.sample([rng.choice(translations), reference], 2)
        if (text := spliced(host, donor, rng)) and text not in known:
            known.add(text)
            added.append(Candidate(text, 0.0))
            if len(added) == wanted:
                break
    return replace(group, candidates=[*group.candidates, *added])


def spliced(host: list[str], donor: list[str], rng: Random) -> str:
    """The host, with what lies between two words that both have taken from the donor."""
    places = {word: place for place, word in enumerate(donor)}
    shared = [(place, places[word]) for place, word in enumerate(host) if word in places]
    joints = [(0, 0), *shared, (len(host), len(donor))]
    first = rng.randrange(len(joints) - 1)
    last = min(first + rng.randint(1, _LONGEST_REACH), len(joints) - 1)
    (host_start, donor_start), (host_end, donor_end) = joints[first], joints[last]
    # A word that occurs twice can join places that do not correspond.
    if abs((host_end - host_start) - (donor_end - donor_start)) > 4 or donor_end < donor_start:
        return ""
    return "".join([*host[:host_start], *donor[donor_start:donor_end], *host[host_end:]]).strip()
