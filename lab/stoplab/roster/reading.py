"""Reads a roster as schools have them: CSV, xlsx, pasted lines, or a platform's export."""

from stoplab.messages import _
from stoplab.roster.columns import lay_out
from stoplab.roster.duplicates import without_duplicates
from stoplab.roster.encoding import decode
from stoplab.roster.formats import check_format, is_zip
from stoplab.roster.model import MAX_PEOPLE, MAX_ROSTER_BYTES, Roster
from stoplab.roster.people import people_in
from stoplab.roster.table import Findings, RosterTable, at_most
from stoplab.roster.text import table_of_text
from stoplab.roster.xlsx import table_of_xlsx
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError


def read_roster(data: bytes) -> Roster:
    """Read everyone or no one. The format is told from the content.

    Raises `InputError`, which names the rows, the cause and the fix.
    """
    findings = Findings()
    layout = lay_out(_table_of(data, findings), findings)
    people = without_duplicates(people_in(layout, findings), findings)
    if len(people) > MAX_PEOPLE:
        raise InputError(
            _(
                "The roster has {count} people, and the limit is {limit}. Split it into classes.",
                count=len(people),
                limit=MAX_PEOPLE,
            )
        )
    if findings.problems:
        heading = _("The roster cannot be used yet. Mend this and try again:")
        raise InputError(Text.join(heading, *at_most(findings.problems), separator="\n"))
    if not people:
        nobody = _("The roster has no people. Write one on each row: a name, an address or both.")
        raise InputError(Text.join(nobody, *at_most(findings.passed_over), separator="\n"))
    return Roster(people=tuple(people), notes=(*findings.notes, *at_most(findings.passed_over)))


def _table_of(data: bytes, findings: Findings) -> RosterTable:
    if len(data) > MAX_ROSTER_BYTES:
        raise InputError(
            _(
                "The roster is larger than {limit} MB. Save a copy with only the columns of "
                "names and addresses.",
                limit=MAX_ROSTER_BYTES // 2**20,
            )
        )
    check_format(data)
    return table_of_xlsx(data, findings) if is_zip(data) else table_of_text(decode(data, findings))
