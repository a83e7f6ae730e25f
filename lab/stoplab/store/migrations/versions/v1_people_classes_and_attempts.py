"""People, their classes, their attempts and their progress."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "people",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("login", sa.String(), nullable=True),
        sa.Column("password_hash", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_people"),
        sa.UniqueConstraint("login", name="uq_people_login"),
    )
    op.create_table(
        "switches",
        sa.Column("name", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_switches"),
    )
    op.create_table(
        "answers",
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("cell", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        _belongs("answers", "person_id", "people"),
        sa.PrimaryKeyConstraint("person_id", "module", "cell", name="pk_answers"),
    )
    op.create_table(
        "classes",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("instructor_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("zone", sa.String(), nullable=False),
        sa.Column("code", sa.String(), nullable=True),
        sa.Column("only_assigned", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["instructor_id"], ["people.id"], name="fk_classes_instructor_id"),
        sa.PrimaryKeyConstraint("id", name="pk_classes"),
        sa.UniqueConstraint("code", name="uq_classes_code"),
    )
    op.create_index("ix_classes_instructor_id", "classes", ["instructor_id"])
    op.create_table(
        "last_runs",
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("view", sa.Text(), nullable=False),
        _belongs("last_runs", "person_id", "people"),
        sa.PrimaryKeyConstraint("person_id", "module", name="pk_last_runs"),
    )
    op.create_table(
        "links",
        sa.Column("token_hash", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        _belongs("links", "person_id", "people"),
        sa.PrimaryKeyConstraint("token_hash", name="pk_links"),
    )
    op.create_index("ix_links_person_id", "links", ["person_id"])
    op.create_table(
        "opened_hints",
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("step", sa.String(), nullable=False),
        sa.Column("opened", sa.Integer(), nullable=False),
        _belongs("opened_hints", "person_id", "people"),
        sa.PrimaryKeyConstraint("person_id", "module", "step", name="pk_opened_hints"),
    )
    op.create_table(
        "sign_ins",
        sa.Column("token_hash", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        _belongs("sign_ins", "person_id", "people"),
        sa.PrimaryKeyConstraint("token_hash", name="pk_sign_ins"),
    )
    op.create_index("ix_sign_ins_person_id", "sign_ins", ["person_id"])
    op.create_table(
        "work",
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("runtime", sa.String(), nullable=False),
        sa.Column("touched_at", sa.DateTime(), nullable=False),
        _belongs("work", "person_id", "people"),
        sa.PrimaryKeyConstraint("person_id", "module", name="pk_work"),
    )
    op.create_table(
        "assignments",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("class_id", sa.String(), nullable=False),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("last_step", sa.String(), nullable=True),
        sa.Column("scope", sa.JSON(), nullable=False),
        sa.Column("opens", sa.DateTime(), nullable=True),
        sa.Column("due", sa.DateTime(), nullable=True),
        sa.Column("penalty", sa.Integer(), nullable=False),
        sa.Column("shows_solution", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        _belongs("assignments", "class_id", "classes"),
        sa.PrimaryKeyConstraint("id", name="pk_assignments"),
    )
    op.create_index("ix_assignments_class_id", "assignments", ["class_id"])
    op.create_table(
        "members",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("class_id", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("email", sa.String(), nullable=True),
        sa.Column("username", sa.String(), nullable=True),
        sa.Column("id_number", sa.String(), nullable=True),
        sa.Column("canvas", sa.JSON(none_as_null=True), nullable=True),
        _belongs("members", "class_id", "classes"),
        _belongs("members", "person_id", "people"),
        sa.PrimaryKeyConstraint("id", name="pk_members"),
        sa.UniqueConstraint("class_id", "person_id", name="uq_members_class_id"),
    )
    op.create_index("ix_members_class_id", "members", ["class_id"])
    op.create_index("ix_members_person_id", "members", ["person_id"])
    op.create_table(
        "changes",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("class_id", sa.String(), nullable=False),
        sa.Column("member_id", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("by", sa.String(), nullable=True),
        sa.Column("english", sa.Text(), nullable=False),
        sa.Column("spanish", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["by"], ["people.id"], name="fk_changes_by", ondelete="SET NULL"),
        _belongs("changes", "class_id", "classes"),
        _belongs("changes", "member_id", "members"),
        sa.PrimaryKeyConstraint("id", name="pk_changes"),
    )
    op.create_index("ix_changes_by", "changes", ["by"])
    op.create_index("ix_changes_class_id", "changes", ["class_id"])
    op.create_index("ix_changes_member_id", "changes", ["member_id"])
    op.create_table(
        "extensions",
        sa.Column("assignment_id", sa.String(), nullable=False),
        sa.Column("member_id", sa.String(), nullable=False),
        sa.Column("due", sa.DateTime(), nullable=False),
        _belongs("extensions", "assignment_id", "assignments"),
        _belongs("extensions", "member_id", "members"),
        sa.PrimaryKeyConstraint("assignment_id", "member_id", name="pk_extensions"),
    )
    op.create_table(
        "overrides",
        sa.Column("assignment_id", sa.String(), nullable=False),
        sa.Column("member_id", sa.String(), nullable=False),
        sa.Column("points", sa.Double(), nullable=False),
        sa.Column("comment", sa.Text(), nullable=False),
        _belongs("overrides", "assignment_id", "assignments"),
        _belongs("overrides", "member_id", "members"),
        sa.PrimaryKeyConstraint("assignment_id", "member_id", name="pk_overrides"),
    )
    op.create_table(
        "regrades",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("assignment_id", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("changed", sa.Integer(), nullable=False),
        sa.Column("failed", sa.Integer(), nullable=False),
        _belongs("regrades", "assignment_id", "assignments"),
        sa.PrimaryKeyConstraint("id", name="pk_regrades"),
    )
    op.create_index("ix_regrades_assignment_id", "regrades", ["assignment_id"])
    op.create_table(
        "attempts",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("entry", sa.String(), nullable=False),
        sa.Column("runtime", sa.String(), nullable=False),
        sa.Column("language", sa.String(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("before_reset", sa.Boolean(), nullable=False),
        sa.Column("trial_of", sa.String(), nullable=True),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("beats", sa.Integer(), nullable=False),
        sa.Column("failed_tries", sa.Integer(), nullable=False),
        sa.Column("again_at", sa.DateTime(), nullable=True),
        sa.Column("regrade_id", sa.String(), nullable=True),
        sa.Column("settled", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("first_failure", sa.Text(), nullable=True),
        sa.Column("score", sa.Integer(), nullable=True),
        sa.Column("points", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("steps_passed", sa.Integer(), nullable=True),
        sa.Column("mistake", sa.String(), nullable=True),
        sa.Column("report", sa.Text(), nullable=True),
        _belongs("attempts", "person_id", "people"),
        sa.ForeignKeyConstraint(
            ["regrade_id"], ["regrades.id"], name="fk_attempts_regrade_id", ondelete="SET NULL"
        ),
        _belongs("attempts", "trial_of", "attempts"),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
    )
    op.create_index("ix_attempts_again_at", "attempts", ["again_at"])
    op.create_index("ix_attempts_person_id", "attempts", ["person_id"])
    op.create_index("ix_attempts_regrade_id", "attempts", ["regrade_id"])
    op.create_index("ix_attempts_status", "attempts", ["status"])
    op.create_index("ix_attempts_trial_of", "attempts", ["trial_of"])
    op.create_index("ix_attempts_work", "attempts", ["person_id", "module", "created_at"])
    op.create_table(
        "attempt_files",
        sa.Column("attempt_id", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        _belongs("attempt_files", "attempt_id", "attempts"),
        sa.PrimaryKeyConstraint("attempt_id", "path", name="pk_attempt_files"),
    )


def _belongs(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=name, ondelete="CASCADE")
