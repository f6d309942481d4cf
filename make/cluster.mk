# Remote devices and MPI, on two hosts that are namespaces of this machine. These need root, or sudo.

ON_CLUSTER = tests/cluster/hosts.sh '$(TARGET_DIR)/sshd' python3 tests/cluster/scenarios.py '$(TARGET_DIR)/release'

.PHONY: test-cluster bench-remote

test-cluster: setup-cluster build ## Test remote devices over a private sshd, and the MPI example
	$(ON_CLUSTER) losses mpi numa

bench-remote: setup-cluster build ## Compare a remote device's latency and rate with ssh's own
	$(ON_CLUSTER) times
