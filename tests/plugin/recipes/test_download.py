"""Archives by URL, from a server on loopback."""

import gzip
import hashlib
import http.server
import json
import random
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes import download
from hsdisctl.plugin.recipes.fetch import fetch, inputs_for_any_target
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.sources import Archive, BuildInput, Pin, pins
from hsdisctl.progress import SILENT
from hsdisctl.target import host, parse_target
from tests.plugin.support import put

CONTENT = gzip.compress(random.Random(1).randbytes(400_000), mtime=0)


class Handler(http.server.BaseHTTPRequestHandler):
    """Each request meets the next of the server's `moods`, and then the last one for ever."""

    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        server.seen.append((self.path, wanted))
        mood = server.moods.pop(0) if len(server.moods) > 1 else server.moods[0]
        start = int(wanted[6:-1]) if wanted and mood != "no ranges" else 0
        if isinstance(mood, int) or start >= len(CONTENT):
            self.send_error(mood if isinstance(mood, int) else 416)
            return
        body = CONTENT[start:][::-1] if mood == "wrong" else CONTENT[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        if mood == "says gzip":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body[: 1 << 17] if mood == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv(download.MIRROR, raising=False)
    monkeypatch.setattr(download, "_PAUSES", (0, 0, 0, 0))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.moods = [], ["well"]
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def source(server):
    digest = hashlib.sha256(CONTENT).hexdigest()
    archive = Archive("a+1.tar.gz", digest, url=f"{server.url}/upstream")
    return BuildInput("thing", Pin("1", "marker", (archive,)), host(), (), None, (1,))


def partial_of(source):
    source.archive.path.parent.mkdir(exist_ok=True)
    return source.archive.path.with_name(source.archive.file + ".hsdisctl-partial")


def failure_of(source, **options):
    with pytest.raises(HsdisctlError) as failure:
        fetch([source], SILENT, **options)
    assert "--source thing=PATH" in failure.value.next_step
    assert not source.archive.path.exists()
    return failure.value


def test_downloads_once_with_progress(server, source):
    reports = []
    download.download(source.archive, lambda done, total: reports.append((done, total)))
    assert fetch([source], SILENT) == []
    assert source.archive.path.read_bytes() == CONTENT
    assert len(server.seen) == 1
    assert len(reports) > 2
    assert reports[-1] == (len(CONTENT), len(CONTENT))


@pytest.mark.parametrize("then", ["well", "no ranges"])
def test_a_broken_transfer_is_resumed(then, server, source):
    server.moods = ["cut", 503, then]
    fetch([source], SILENT)
    assert source.archive.path.read_bytes() == CONTENT
    assert [wanted for _, wanted in server.seen] == [None, "bytes=131072-", "bytes=131072-"]


@pytest.mark.parametrize("kept", [CONTENT[:1000], CONTENT, b"rubbish", CONTENT + b"more"], ids=len)
def test_whatever_an_earlier_run_left_the_result_is_right(kept, source):
    partial_of(source).write_bytes(kept)
    fetch([source], SILENT)
    assert source.archive.path.read_bytes() == CONTENT
    assert not partial_of(source).exists()


@pytest.mark.parametrize(
    ("mood", "requests", "reason"), [(503, 4, "503"), (404, 1, "404"), ("wrong", 1, "SHA-256")]
)
def test_retries_are_bounded_and_only_for_what_may_pass(mood, requests, reason, server, source):
    server.moods = [mood]
    assert reason in failure_of(source).message
    assert len(server.seen) == requests
    assert not partial_of(source).exists()


def test_an_endless_answer_is_cut_off(server, source, monkeypatch):
    monkeypatch.setattr(download, "_LARGEST", 100_000)
    assert "SHA-256" in failure_of(source).message


def test_offline_asks_nobody(server, source):
    assert "--offline" in failure_of(source, offline=True).message
    assert server.seen == []


def test_a_mirror_replaces_upstream_and_its_password_is_not_shown(server, source, monkeypatch):
    monkeypatch.setenv(download.MIRROR, server.url.replace("//", "//me:secret@") + "/mirror/")
    server.moods = [403]
    assert failure_of(source).details == (f"{server.url}/mirror/a%2B1.tar.gz",)
    assert server.seen == [("/mirror/a%2B1.tar.gz", None)]


@pytest.mark.parametrize("address", ["gopher://127.0.0.1/", "http://["])
def test_a_mirror_that_is_no_url_is_named(address, server, source, monkeypatch):
    monkeypatch.setenv(download.MIRROR, address)
    assert "is not valid" in failure_of(source).message


@pytest.mark.parametrize("spell", [str, Path.as_uri])
def test_a_folder_is_a_mirror_too(spell, server, source, monkeypatch, tmp_path):
    folder = tmp_path / "a mirror é"
    folder.mkdir()
    monkeypatch.setenv(download.MIRROR, spell(folder))
    assert "is missing" in failure_of(source).message
    (folder / source.archive.file).write_text("another")
    assert "wrong SHA-256" in failure_of(source).message
    (folder / source.archive.file).write_bytes(CONTENT)
    fetch([source], SILENT)
    assert source.archive.path.read_bytes() == CONTENT
    assert server.seen == []


def test_an_archive_sent_as_gzip_encoded_stays_packed(server, source):
    server.moods = ["says gzip"]
    fetch([source], SILENT)
    assert source.archive.path.read_bytes() == CONTENT


def test_a_socks_proxy_is_used(server, source, monkeypatch):
    class Socks5(socketserver.StreamRequestHandler):
        """Accepts a connection to an IPv4 address, and answers in that server's place."""

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            self.wfile.write(b"\5\0" + self.rfile.read(10)[2:])
            Handler(self.request, self.client_address, self.server)

    with socketserver.TCPServer(("127.0.0.1", 0), Socks5) as proxy:
        proxy.seen, proxy.moods = [], ["well"]
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        fetch([source], SILENT)
    assert source.archive.path.read_bytes() == CONTENT
    assert (len(proxy.seen), len(server.seen)) == (1, 0)


def test_downloads_at_once_share_one_transfer(server, source):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: fetch([source], SILENT), range(4)))
    assert len(server.seen) == 1


def test_the_fetch_command_names_the_way_round_a_failure(server, hsdisctl, tmp_path):
    server.moods = [404]
    asked = ("fetch", "--recipe", "jdk-binutils", "--jdk", "17")
    settings = {"HSDISCTL_HOME": tmp_path, download.MIRROR: server.url}
    assert "--source jdk=PATH" in hsdisctl(*asked, status=1, env=settings).stderr
    assert server.seen == [(f"/{quote(pins()['jdk-25'].archives[0].file)}", None)]


def test_the_fetch_command_lists_the_inputs(hsdisctl, host_plugin):
    fetched = json.loads(hsdisctl("fetch", "--json").stdout)
    inputs = fetched["inputs"]
    held = [each.name for each in Path(fetched["folder"]).iterdir()]
    assert any(name.startswith("ziglang-") for name in held)
    assert [(each["name"], each["cached"]) for each in inputs] == [
        ("zig", True),
        ("capstone", True),
    ]


@pytest.mark.parametrize(
    ("builder", "tools"),
    [("x86_64-linux", {"zig"}), ("aarch64-windows", {"zig", "cmake", "ninja"})],
)
def test_the_inputs_serve_every_target_and_toolchain(builder, tools):
    target = parse_target(builder)
    request = BuildRequest(target, manifest.row_for((21,)), "jdk-llvm", host=Host(target))
    assert {each.name for each in inputs_for_any_target(request)} == {"jdk", "llvm", *tools}


def test_the_fetch_command_refuses_a_source_of_no_use(hsdisctl):
    assert "no input called 'jdk'" in hsdisctl("fetch", "--source", "jdk=.", status=2).stderr


@pytest.mark.lab
def test_fetches_the_tools_of_another_host(hsdisctl, tmp_path, jdk_source):
    given = ("--source", f"jdk={jdk_source(25)}", "--source", f"llvm={jdk_source(19)}")
    given += ("--source", f"zig={jdk_source(0)}")
    asked = ("fetch", "--recipe", "jdk-llvm", "--jdk", "25", "--host", "aarch64-windows", *given)
    hsdisctl(*asked, env={"HSDISCTL_HOME": tmp_path})
    names = sorted(path.name for path in tmp_path.glob("downloads/*"))
    assert [name.partition("-")[0] for name in names] == ["cmake", "ninja"]
    assert all(name.endswith("win_arm64.whl") for name in names)


@pytest.fixture
def answers(tmp_path, monkeypatch):
    """Stands in for requests. Each answer is an error to raise, or a status with the body `ab`."""
    fake = SimpleNamespace(queue=[], asked=[], pauses=[], reports=[])
    fake.headers = {"Content-Length": "2"}

    def get(url, headers, **options):
        fake.asked.append(headers)
        if isinstance(answer := fake.queue.pop(0), Exception):
            raise answer
        raw = SimpleNamespace(stream=lambda *_, **__: [b"a", b"b"])
        facts = {"status_code": answer, "ok": answer < 400, "reason": "No", "raw": raw}
        return nullcontext(SimpleNamespace(headers=fake.headers, **facts))

    def download_with(*queue, content=b"ab"):
        fake.queue += queue
        archive = Archive("file", hashlib.sha256(content).hexdigest(), url="made-up")
        download.download(archive, lambda *count: fake.reports.append(count))
        return archive.path.read_bytes()

    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path))
    monkeypatch.setenv(download.MIRROR, " ")
    monkeypatch.setattr(download.requests, "get", get)
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=fake.pauses.append))
    fake.download = download_with
    return fake


@pytest.mark.parametrize("status", [408, 429, 500, 502, 504])
def test_a_passing_refusal_is_tried_again(status, answers):
    assert answers.download(status, 200) == b"ab"


def test_the_pauses_grow_and_the_last_failure_is_told(answers):
    with pytest.raises(download.DownloadError, match=r"answered 502 No \(4 attempts\)"):
        answers.download(download.requests.ConnectionError(), 500, 500, 502)
    assert answers.pauses == [0, 0.5, 2, 5]


@pytest.mark.parametrize(
    ("answer", "reason"), [(download.requests.exceptions.SSLError(), "TLS failed"), (416, "416")]
)
def test_a_lasting_failure_is_not_tried_again(answer, reason, answers):
    with pytest.raises(download.DownloadError, match=reason):
        answers.download(answer)
    assert answers.asked == [{"Accept-Encoding": "identity"}]


def test_a_resumed_transfer_counts_what_was_kept(answers, tmp_path):
    put(tmp_path / "downloads/file.hsdisctl-partial", "123")
    assert answers.download(206, content=b"123ab") == b"123ab"
    assert answers.reports == [(4, 5), (5, 5)]


def test_a_whole_answer_replaces_what_was_kept(answers, tmp_path):
    put(tmp_path / "downloads/file.hsdisctl-partial", "123")
    assert (answers.download(200), answers.reports) == (b"ab", [(1, 2), (2, 2)])


def test_nothing_is_fetched_again_if_the_kept_part_is_whole(answers, tmp_path):
    put(tmp_path / "downloads/file.hsdisctl-partial", "ab")
    assert answers.download(416) == b"ab"


def test_an_answer_of_unknown_length_moves_no_bar(answers):
    answers.headers = {}
    assert (answers.download(200), answers.reports) == (b"ab", [])


def test_an_answer_may_be_as_large_as_the_limit(answers, monkeypatch):
    monkeypatch.setattr(download, "_LARGEST", 2)
    assert (answers.download(200), answers.reports) == (b"ab", [(1, 2), (2, 2)])


def test_a_source_is_given_only_to_the_builds_that_have_that_input(tmp_path):
    target, cmake = parse_target("aarch64-windows"), put(tmp_path / "cmake.whl")
    request = BuildRequest(
        target, manifest.row_for((21,)), "jdk-llvm", sources={"cmake": cmake}, host=Host(target)
    )
    given = {each.name: each.given for each in inputs_for_any_target(request) if each.given}
    assert given == {"cmake": cmake}
