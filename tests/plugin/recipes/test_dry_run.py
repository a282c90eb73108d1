"""A dry run's plan on this machine, and the manifest's table."""

from hsdisctl.jdk.manifest import rows
from hsdisctl.plugin.recipes import engine
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.render.plugin import build, manifest
from hsdisctl.target import host
from tests.support.screen import plain

MORE = '[[remarks]]\nlabel = "Note"\ntext = "Mind."\n[[needs]]\nprogram = "sh"\n'


def test_a_plan_leaves_out_what_was_built_before(shipped, prefix):
    shipped.append("build/copy.toml", MORE)
    plan = shipped.plan("copy", prefix=prefix)

    def outline():
        return [
            x for x in plain(build.plan_lines(write_script(plan))).splitlines() if x[:3] != "   "
        ]

    title = f"Plan: copy for {host()} on {host()}, in {plan.work}"
    assert outline() == [title, "  Note: Mind.", "1. Make the tool", "2. First", "3. Second"]
    built = engine.build(plan)
    assert outline() == [
        f"Nothing has to be built: {built.entry.library} is at hand. With --rebuild:",
        title,
        f"  built before: {next(shipped.home.glob('tools/*'))}",
        "  Note: Mind.",
        "1. First",
        "2. Second",
    ]
    assert "\n  Note     Mind.\n" in plain(build.built_lines(plan, built, built.entry.library))


def test_a_plan_ends_with_what_is_missing(shipped, prefix):
    shipped.append("build/copy.toml", '[[needs]]\nprogram = "no-such-tool"\nadvice = "write it"')
    script = write_script(shipped.plan("copy", prefix=prefix))
    assert plain(build.plan_lines(script)).endswith(
        "\nMissing on this machine: no-such-tool: write it\n"
    )
    assert build.plan_json(script)["missing"] == [{"what": "no-such-tool", "remedy": "write it"}]


def test_the_manifest_has_a_row_for_each_jdk():
    heading, *table, _ = (line.split() for line in plain(manifest.manifest_lines()).splitlines())
    assert heading[:5] == ["JDK", "Evidence", "Boot", "JDK", "capstone"]
    assert [line[0] for line in table] == [row.since for row in rows()]
    assert next(line for line in table if line[0] == "21")[:6] == [
        "21",
        "run",
        "20",
        "or",
        "21",
        "yes",
    ]
