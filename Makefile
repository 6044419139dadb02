# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_DIR ?= build/modules
USERSPACE_DIR ?= build
DEB_DIR ?= build/deb
RPM_DIR ?= build/rpm
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

LAB := tools/lab/lab

# A path is a kernel of the user's own, for which the lab has a name.
ifneq ($(findstring /,$(KERNEL)),)
export STRAIT_KERNEL_FOLDER := $(KERNEL)
override KERNEL := $(shell $(LAB) series '$(subst ','\'',$(KERNEL))')
export KERNEL
endif

ifneq ($(filter-out roce ib ib-mlx4 ib-mlx5,$(FABRIC))$(word 2,$(FABRIC)),)
$(error FABRIC is roce, ib, ib-mlx4 or ib-mlx5, not '$(FABRIC)')
endif
ifneq ($(FABRIC),)
export STRAIT_FABRIC := $(FABRIC)
endif

DEFAULT_KERNEL := 6.12
OTHER_KERNELS := 6.1 7.3
CROSS_KERNELS := arm64 ppc64le
LAB_KERNEL := $(or $(KERNEL),$(DEFAULT_KERNEL))
FULL_KERNELS := $(or $(KERNEL),$(DEFAULT_KERNEL) $(OTHER_KERNELS) debug arm64)
FULL_LISTS := $(or $(filter debug arm64,$(LAB_KERNEL)),$(LAB_KERNEL):full) \
	$(if $(KERNEL),,$(OTHER_KERNELS:=:again) debug arm64)
CHECK := unit faults/lifecycle data/fua@srp express/commands@iser-ny express/ordering@srp \
	srp/login ctl/export

.PHONY: help modules modules_install userspace deps install install-tools deb rpm demo check test test-full test-status \
	test-mutations test-programs test-hosts fuzz bench measure bisect shell lint format clean

help:
	@echo 'In the lab (two QEMU guests; installs what it needs):'
	@echo '  make demo        export a disk over SRP and iSER, and run verified I/O on it'
	@echo '  make check       the unit tests and the main paths, before a commit'
	@echo '  make test        most tests, in one or two variants, on $(DEFAULT_KERNEL); a few on $(OTHER_KERNELS)'
	@echo '  make test-full   all tests, in all their variants, on those, a debug kernel and arm64;'
	@echo '                   leaves out what has passed on this tree (SHARD=3/8 for a part)'
	@echo '  make test-status which shards of it have passed on this tree (SHARDS=8)'
	@echo '  make test-mutations   check that the test of each promise fails without its mechanism'
	@echo '  make fuzz        each fuzzer for 10 minutes'
	@echo '  make bench       every figure in the manual, into build/bench'
	@echo '  make measure     only those that are not instruction counts'
	@echo '  make bisect      GOOD=commit BAD=commit of Strait, or KERNELS="6.12 6.18.15 7.3"'
	@echo '  make shell       a shell in a guest (GUEST=target or initiator)'
	@echo '  make lint        style and static checks; make format mends the layout'
	@echo '    KERNEL=6.1|6.12|7.3|debug|arm64   only this kernel'
	@echo '    KERNEL=./linux              your own: a built tree, or a folder of .deb or .rpm files'
	@echo '    FABRIC=ib|ib-mlx4|ib-mlx5   software InfiniBand with opensm, in place of Soft-RoCE'
	@echo '    TEST=srp/login              only these tests or groups'
	@echo '    LABS=2                      test in two pairs of guests side by side'
	@echo 'On two hosts of your own (see Documentation/testing.md):'
	@echo '  make test-programs   on each of them: build what the tests need there'
	@echo '  make test-hosts      run the selftests against them (HOSTS=settings file, TEST)'
	@echo 'On this machine:'
	@echo '  make modules     build the modules into $(MODULE_DIR) (KDIR=kernel headers, OFED_DIR)'
	@echo '  make modules_install   install them for that kernel'
	@echo '  make deps        install what make userspace, and make deb or make rpm, need'
	@echo '  make userspace   build the programs into $(USERSPACE_DIR)'
	@echo '  make deb         build strait-dkms, strait-tools and strait-bench into $(DEB_DIR)'
	@echo '  make rpm         the same into $(RPM_DIR)'
	@echo '  make install     install the modules and the tools without packages (PREFIX, DESTDIR)'
	@echo '  make clean'

# Kbuild writes beside the sources, so it gets a tree of links to them.
modules:
	@test -e '$(KDIR)/Makefile' || { echo "no kernel headers in $(KDIR): set KDIR" >&2; exit 1; }
	@mkdir -p '$(MODULE_DIR)'
	@find '$(MODULE_DIR)' -xtype l -delete
	@cp -rsf '$(CURDIR)'/Kbuild '$(CURDIR)'/drivers '$(CURDIR)'/include '$(MODULE_DIR)'
	$(MAKE) -C '$(KDIR)' M='$(abspath $(MODULE_DIR))' modules
	@cp -u '$(MODULE_DIR)'/drivers/strait/*/*.ko '$(MODULE_DIR)'

# Kbuild leaves depmod out where the headers come without System.map, as Debian's do.
modules_install: modules
	$(MAKE) -C '$(KDIR)' M='$(abspath $(MODULE_DIR))' INSTALL_MOD_PATH='$(INSTALL_MOD_PATH)' \
		INSTALL_MOD_DIR=updates modules_install
	depmod -b '$(INSTALL_MOD_PATH)/' $$(modinfo -F vermagic '$(MODULE_DIR)/strait.ko' | cut -d' ' -f1)

deps:
	$(if $(filter 0,$(shell id -u)),,sudo) packaging/install-deps

userspace:
	cmake -S . -B '$(USERSPACE_DIR)' $(CMAKE_FLAGS)
	cmake --build '$(USERSPACE_DIR)' -j $(JOBS) --target $(or $(PROGRAM),all)

deb:
	packaging/make-deb '$(DEB_DIR)'

rpm:
	packaging/make-rpm '$(RPM_DIR)' $(RPMBUILD_FLAGS)

install: INSTALL_MOD_PATH := $(DESTDIR)
install: install-tools modules_install

# An initiator needs no more than this.
install-tools:
	$(MAKE) userspace USERSPACE_DIR=build/install \
		CMAKE_FLAGS="-DCMAKE_INSTALL_PREFIX='$(PREFIX)' -DSTRAIT_TESTS=OFF"
	DESTDIR='$(DESTDIR)' cmake --install build/install
	$(if $(DESTDIR),,-systemctl enable strait.service)

demo:
	@$(LAB) prepare $(LAB_KERNEL)
	@$(LAB) run tools/lab/demo $(LAB_KERNEL)

shell:
	@$(LAB) prepare $(LAB_KERNEL)
	@$(LAB) run tools/lab/shell $(LAB_KERNEL) $(or $(GUEST),initiator)

check:
	@$(MAKE) --no-print-directory test TEST='$(CHECK)'

test:
	@$(LAB) prepare $(LAB_KERNEL) $(STRAIT_INITIATOR) $(if $(KERNEL)$(TEST),,$(OTHER_KERNELS))
	@$(if $(filter kernels%,$(TEST)),$(LAB) prepare-extras)
	@$(if $(filter service service/pacemaker% service/prometheus%,$(TEST)),$(LAB) prepare-services)
	@$(if $(filter kernels kernels/cross%,$(TEST)),$(LAB) prepare $(CROSS_KERNELS))
	@$(LAB) run tests/run --labs='$(or $(LABS),1)' $(LAB_KERNEL) \
		$(if $(KERNEL)$(TEST),,$(OTHER_KERNELS:=:quick))

test-full:
	@$(LAB) prepare $(FULL_KERNELS) $(STRAIT_INITIATOR) $(CROSS_KERNELS)
	@$(LAB) prepare-extras
	@$(LAB) prepare-services
	@$(LAB) run tests/run --journal --shard='$(or $(SHARD),1/1)' --labs='$(or $(LABS),1)' $(FULL_LISTS)

test-mutations:
	@tests/mutate $(TEST)

test-status:
	@$(LAB) prepare
	@$(LAB) run tests/run --status='$(or $(SHARDS),1)' $(FULL_LISTS)

test-programs: RELEASE ?= $(shell uname -r)
test-programs:
	$(MAKE) userspace USERSPACE_DIR=build/host/userspace \
		PROGRAM='straitctl strait-link rdma-probe scsi-tool fail-once'
	$(MAKE) -j $(JOBS) modules KDIR='/lib/modules/$(RELEASE)/build' MODULE_DIR='build/host/$(RELEASE)'
	PATH="$$PATH:/usr/sbin:/sbin" tools/lab/index-modules '$(RELEASE)' 'build/host/$(RELEASE)'

test-hosts:
	@tests/run-on-hosts "$${HOSTS:?say HOSTS=FILE, a settings file like tools/lab/lab.conf}"

fuzz:
	@STRAIT_FUZZ_SECONDS=$${STRAIT_FUZZ_SECONDS:-600} $(MAKE) --no-print-directory test TEST=fuzz

bench:
	@$(LAB) prepare $(LAB_KERNEL)
	@$(LAB) run tools/lab/figures $(LAB_KERNEL)

bisect:
	@$(LAB) prepare $(LAB_KERNEL) $(KERNELS)
	@$(LAB) run tools/lab/bisect $(LAB_KERNEL) '$(PLAN)' \
		$(if $(KERNELS),--kernels $(KERNELS),--commits '$(GOOD)' '$(or $(BAD),HEAD)')

measure:
	@$(LAB) prepare $(LAB_KERNEL)
	@$(LAB) run tests/measure/run $(LAB_KERNEL)

lint:
	@$(LAB) prepare $(DEFAULT_KERNEL) $(OTHER_KERNELS)
	@$(LAB) prepare-lint
	@$(LAB) run tools/lint $(DEFAULT_KERNEL) $(OTHER_KERNELS)

format:
	@$(LAB) prepare
	@$(LAB) run tools/lint --format

clean:
	rm -rf build
