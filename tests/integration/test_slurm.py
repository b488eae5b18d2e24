"""stat and record under Slurm's srun, on one node in a network of its own."""

import os
import socket

import pytest
from support import PMUKIT, execute, program, run_json, tool

pytestmark = pytest.mark.slow

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
"""
# The daemons end with their pid namespace. Slurm resolves nothing if 127.0.0.1 is the only address.
SCRIPT = """
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mungekey --create --keyfile "$PWD/munge.key"
munged --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" \\
    --pid-file "$PWD/munge.pid" --log-file "$PWD/munge.log" --seed-file "$PWD/munge.seed"
slurmctld -D &
slurmd -D &
until [ "$(sinfo -h -o %t)" = idle ]; do sleep 0.2; done
work='exec "$0" $((2000 * (SLURM_PROCID + 1)))'
srun -O -n 3 "$1" stat -e page-faults:u -o stat-%r sh -c "$work" "$2"
srun -O -n 3 "$1" record -N -e page-faults:u -c 1 -o record-%r sh -c "$work" "$2"
srun -O -n 3 --label "$1" stat -e page-faults:u sh -c "$work" "$2" 2>job.log
"""


def test_each_rank_has_its_own_counts(tmp_path):
    if os.geteuid():
        pytest.skip("needs root")
    for name in "srun", "slurmd", "slurmctld", "munged", "ip":
        tool(name)
    host = socket.gethostname().split(".")[0]
    (tmp_path / "slurm.conf").write_text(CONFIG.format(host=host, folder=tmp_path))
    apart = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    words = ["sh", "-ec", SCRIPT, "sh", PMUKIT, program("touch_pages")]
    execute(*apart, *words, env={"SLURM_CONF": str(tmp_path / "slurm.conf")}, cwd=tmp_path)
    expected = pytest.approx([2000, 4000, 6000], abs=400)

    (faults,) = run_json("metrics", *sorted(tmp_path.glob("stat-*")))["counts"]
    assert [faults[key] for key in ("min", "mean", "max")] == expected
    (event,) = run_json("report", "--sort", "symbol", *tmp_path.glob("record-*"))["events"]
    assert [event["rows"][0][key] for key in ("min", "mean", "max")] == expected
    log = run_json("metrics", tmp_path / "job.log")
    assert [run["source"] for run in log["runs"]] == ["0", "1", "2"]
    assert [count["value"] for count in log["counts"]] == expected
