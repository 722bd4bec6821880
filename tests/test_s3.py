"""Corpus and results on S3, served by SeaweedFS inside the sandbox."""

import json
import sys
from types import SimpleNamespace

import pytest

import equiplex as eq
from conftest import assert_same_tables
from sandbox import need_programs, open_sandbox

CORPUS, OUT = "s3://study/corpus", "s3://study/out"
KEYS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "not-a-secret"}


def on_s3(box, statements):
    """Run Python with the filesystem ``s3``, and return what it prints."""
    script = f"import fsspec, json; s3 = fsspec.filesystem('s3'); {statements}"
    return box.run(sys.executable, "-c", script)


def shards(box):
    """When each shard's vectors were written."""
    files = f"s3.glob('{OUT}/equiplex-work/embed/*-words.arrow', detail=True).items()"
    times = f"{{name: str(file['LastModified']) for name, file in {files}}}"
    return json.loads(on_s3(box, f"print(json.dumps({times}))"))


def download(box, folder):
    on_s3(box, f"s3.get('{OUT}/*.*', '{folder}/')")
    return eq.load(folder)


@pytest.fixture(scope="module")
def box(corpus):
    need_programs("weed")
    with open_sandbox() as box:
        key = dict(zip(("accessKey", "secretKey"), KEYS.values(), strict=True))
        user = {"name": "tester", "credentials": [key], "actions": ["Admin"]}
        (box.folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        (box.folder / "weed").mkdir()
        options = (
            f"-ip=127.0.0.1 -dir={box.folder}/weed -master.telemetry=false -master.peers=none "
            "-master.volumeSizeLimitMB=64 -volume.max=32 -volume.minFreeSpace=0 "
            f"-filer.localSocket={box.folder}/filer -s3 -s3.config={box.folder}/s3.json "
            f"-s3.localSocket={box.folder}/s3 -s3.port.iceberg=0"
        )
        weed = box.start("weed", "-logtostderr", "server", *options.split())
        weed.until(lambda: "Start Seaweed S3 API Server" in weed.output)
        box.environment |= KEYS | {"AWS_ENDPOINT_URL": "http://127.0.0.1:8333"}
        on_s3(box, f"s3.mkdir('study'); s3.put('{corpus}/', '{CORPUS}/', recursive=True)")
        box.start_head()
        yield box


@pytest.fixture(scope="module")
def first(box, small, tmp_path_factory):
    box.study(CORPUS, OUT, shard_size=16, **small).succeed()
    return SimpleNamespace(results=download(box, tmp_path_factory.mktemp("s3")), shards=shards(box))


def test_a_cluster_on_s3_gives_the_tables_of_one_process_on_disk(first, baseline):
    assert first.results.run["settings"]["executor"] == "ray"
    assert_same_tables(first.results, baseline)


def test_a_run_on_s3_redoes_only_what_is_missing_or_cut(box, first, small, baseline, tmp_path):
    missing, cut, *_ = first.shards
    on_s3(
        box,
        f"s3.rm('{missing}'); s3.pipe('{cut}', s3.cat('{cut}')[:-100]); s3.rm('{OUT}/run.json'); "
        f"s3.rm(s3.glob('{OUT}/equiplex-work/[gsr]*/*'))",  # group, sweep and reduce
    )
    before = shards(box)
    box.study(CORPUS, OUT, shard_size=16, executor="local", **small).succeed()
    assert {name for name, time in shards(box).items() if time != before.get(name)} == {
        missing,
        cut,
    }
    assert_same_tables(download(box, tmp_path), baseline)


def test_results_load_from_s3(box, first):
    script = f"import equiplex; print(len(equiplex.load('{OUT}').occurrences))"
    assert int(box.run(sys.executable, "-c", script)) == len(first.results.occurrences)


def test_a_wrong_key_is_refused_in_one_line(box, corpus, small):
    run = box.study(corpus, OUT, under=["env", "AWS_SECRET_ACCESS_KEY=wrong"], **small)
    assert run.wait() == 1
    (line,) = run.output.splitlines()
    assert line.startswith(f"Error: cannot write to --out {OUT}")


def test_a_filesystem_that_only_the_driver_has_is_refused(box, small):
    run = box.study(CORPUS, "memory://out", **small)
    assert run.wait() == 1
    assert "workers cannot see --out memory://out" in run.output
