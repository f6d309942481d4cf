# The tests on ARM, under qemu-user.

TRIPLE_armhf := armv7-unknown-linux-gnueabihf
TRIPLE_arm64 := aarch64-unknown-linux-gnu
TRIPLE_amd64 := x86_64-unknown-linux-gnu
GNU_armhf := arm-linux-gnueabihf
GNU_arm64 := aarch64-linux-gnu
# The Parallella's processor, and an AArch64 one without later extensions.
QEMU_armhf := qemu-arm -cpu cortex-a9
QEMU_arm64 := qemu-aarch64 -cpu cortex-a53

# What `cargo test` gets, such as `--test accuracy float`.
ARM_TESTS ?= --tests
# qemu 7.2 aborts when the child of a process with threads starts one.
ARM_SKIPPED := a_child_gets_errors_and_can_start_anew a_fork_and_an_exit_may_come
# The resident size is qemu's, which grows with each thread and with all that it translates.
ARM_SKIPPED += soak_of_builds_is_flat rounds_of_create_launch_read_and_release

arm_libraries = $(TARGET_DIR)/$(TRIPLE_$*)/libraries
arm_variable = CARGO_TARGET_$(shell echo $(TRIPLE_$*) | tr a-z- A-Z_)

ARM_TEST_SECONDS ?= 7200

.PHONY: test-arm test-arm-code test-armhf test-arm64

test-arm: test-armhf test-arm64 ## Run the tests under qemu, for ARMv7 and AArch64

test-arm-code: setup-build setup-arm ## Run the vectoriser's patterns under qemu, which needs no Rust target for ARM
	$(CARGO) test $(call time_limit,$(TEST_SECONDS)) --workspace --test arm -- --ignored

# qemu 7.2 deadlocks in glib's slice allocator after a fork.
test-armhf test-arm64: export G_SLICE := always-malloc
test-armhf test-arm64: test-%: setup-build setup-test setup-epiphany setup-arm rust-target-%
	scripts/arm-libraries.sh $* '$(arm_libraries)'
	$(arm_variable)_LINKER=$(GNU_$*)-gcc \
	$(arm_variable)_RUNNER='$(QEMU_$*)' QEMU_LD_PREFIX=/usr/$(GNU_$*) \
	QEMU_SET_ENV='LD_LIBRARY_PATH=$(arm_libraries)' TEST_CLINFO='$(arm_libraries)/clinfo' \
	CFLAGS_$(subst -,_,$(TRIPLE_$*))='-L$(arm_libraries) -Wl,-rpath-link,$(arm_libraries)' \
		$(CARGO) test $(call time_limit,$(ARM_TEST_SECONDS),$(TRIPLE_$*),$(QEMU_$*)) \
		--target $(TRIPLE_$*) --package epicl-tests --no-fail-fast $(ARM_TESTS) \
		$(if $(filter --,$(ARM_TESTS)),,--) $(ARM_SKIPPED:%=--skip %)

rust-target-%: FORCE
	@test -d "$$(rustc --print target-libdir --target $(TRIPLE_$*))" || rustup target add $(TRIPLE_$*)
