from paddle_wizard.cli.advisor import Advisor
from paddle_wizard.cli.main import all_commands


def as_printed(*fixes):
    """With the commands that the command line adds."""
    return " ".join(map(Advisor(all_commands()).sentence, fixes))
