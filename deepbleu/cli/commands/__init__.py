"""Each module here is a subcommand of `deepbleu`, found by its name.

Its docstring is the help. It defines `add_arguments(parser)` and `run(args)`, and leaves slow imports
to `run`.
"""
