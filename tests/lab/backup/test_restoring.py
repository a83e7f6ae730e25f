"""A whole backup goes into an empty lab."""

import io
import json
import zipfile

import pytest

from tests.releases import rows_of


def rewritten(backup, name, change):
    with (
        zipfile.ZipFile(io.BytesIO(backup)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return file.getvalue()


def manifest_with(**fields):
    return lambda content: json.dumps(json.loads(content) | fields)


def test_a_restore_gives_the_same_rows_and_files_and_overwrites_nothing(school, group, empty):
    group.browser.post(f"{group.learner('ana')}/attempts/{school.attempt('ana', 1)}/try")
    (school.settings.project / "año.bin").write_bytes(b"\xff\0\r\n")
    name = school.back_up()
    assert "type lab restore" in empty.owner.text("/school/backups")
    backup = empty.owner.get(f"/school/backups/{name}").data
    empty.owner.call("PUT", "/school/backup", data=backup)
    before, after = rows_of(school.database.engine), rows_of(empty.database.engine)
    for table in before.keys() - {"sign_ins"}:
        assert sorted(after[table], key=repr) == sorted(before[table], key=repr), table
    assert (empty.settings.project / "año.bin").read_bytes() == b"\xff\0\r\n"
    assert empty.files("ana") == school.files("ana") != {}
    assert "never deleted" not in empty.owner.text("/school/backups")
    empty.visitor().sign_in("ana")
    refusal = empty.owner.call("PUT", "/school/backup", 400, data=backup)
    assert "overwrites nothing" in refusal["error"]


@pytest.mark.usefixtures("group")
def test_a_damaged_or_newer_backup_is_refused_before_anything_is_written(school, empty):
    backup, tar = school.owner.get("/school/backup").data, f"workspaces/{school.id_of('ben')}.tar"
    damaged = [b"", backup[:-200], backup[:500] + b"\0" * 50 + backup[550:]]
    damaged += [rewritten(backup, "lab.sqlite", lambda db, n=n: db[:n]) for n in (0, 100, 40960)]
    damaged.append(rewritten(backup, tar, lambda content: content[:1537]))
    for fields in ({"rows": {"people": 9}}, {"made": "never"}, {"format": "one"}):
        damaged.append(rewritten(backup, "stoplab-backup.json", manifest_with(**fields)))
    for data in damaged:
        refusal = empty.owner.call("PUT", "/school/backup", 400, data=data)
        assert "not a whole backup" in refusal["error"]
    newer = rewritten(backup, "stoplab-backup.json", manifest_with(format=2))
    assert "newer Stoplab" in empty.owner.call("PUT", "/school/backup", 400, data=newer)["error"]
    assert empty.owner.call("GET", "/classes") == {"classes": []}
    assert empty.folders.with_files() == {"owner"}
