# SPDX-License-Identifier: GPL-2.0
# `make rpm` defines strait_version, and adds the changelog.
%global debug_package %{nil}
%global units %{_prefix}/lib/systemd/system

Name:           strait
Version:        %{?strait_version}%{!?strait_version:0}
Release:        1%{?dist}
Summary:        SRP and iSER storage target
Group:          System Environment/Kernel
License:        GPL-2.0-only
Source0:        strait-%{version}.tar.gz

BuildRequires:  boost-devel
BuildRequires:  cmake
BuildRequires:  gcc-c++
BuildRequires:  make
BuildRequires:  pkgconfig(CLI11)
BuildRequires:  pkgconfig(fmt)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libkmod)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(nlohmann_json)
BuildRequires:  pkgconfig(tomlplusplus)
BuildRequires:  pkgconfig(uuid)

%description
Strait takes the place of the kernel's ib_srpt and ib_isert, and spends less
CPU on each I/O.

%package dkms
Summary:        SRP and iSER storage target: kernel modules
Group:          System Environment/Kernel
BuildArch:      noarch
Requires:       dkms
Requires:       gawk
Recommends:     kernel-devel
Recommends:     strait-tools

%description dkms
Strait takes the place of the kernel's ib_srpt and ib_isert, and spends less
CPU on each I/O. This package builds its modules for each installed kernel,
and has modprobe load them in place of those drivers.

%package tools
Summary:        SRP and iSER storage target: configuration
Group:          System Environment/Kernel
Suggests:       iscsi-initiator-utils
Suggests:       strait-dkms

%description tools
straitctl exports disks, applies a configuration at boot, shows sessions, and
on an initiator logs in. A target also needs strait-dkms.

%package bench
Summary:        SRP and iSER storage target: measuring tools
Group:          System Environment/Kernel
Suggests:       fio
Suggests:       perf

%description bench
strait-bench measures targets with fio, compares results and bisects kernels.
strait-link measures the RDMA link itself.

%prep
%setup -q

%build
%{?set_build_flags}
cmake -S . -B build -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_SBINDIR=%{_sbindir} \
	-DCMAKE_BUILD_TYPE=None -DSTRAIT_TESTS=OFF
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build --strip
DESTDIR=%{buildroot} cmake --install build --component dkms-sources

# Last of all, since an earlier package removes its modules after this one's are installed.
%posttrans dkms
for headers in /lib/modules/*/build/Makefile; do
	[ -e "$headers" ] || continue
	kernel=${headers#/lib/modules/}
	dkms install strait/%{version} -k "${kernel%%%%/*}" || :
done

%preun dkms
dkms remove strait/%{version} --all || :

# An installation or an upgrade must not touch a running target.
%post tools
[ "$1" != 1 ] || systemctl --no-reload enable strait.service || :

%preun tools
[ "$1" != 0 ] || systemctl --no-reload disable strait.service strait-connect.service \
	strait-metrics.timer || :

%files dkms
%license COPYING
%doc Documentation/kernels.md
%{_prefix}/lib/modprobe.d/strait.conf
%{_prefix}/src/strait-%{version}
%{units}/strait-replace@.service
%{units}/multi-user.target.wants/strait-replace@*.service

%files tools
%license COPYING
%doc Documentation/*.md Documentation/ABI
%{_sbindir}/straitctl
%{_datadir}/bash-completion/completions/straitctl
%{_mandir}/man5/strait.toml.5*
%{_mandir}/man8/straitctl.8*
%{_prefix}/lib/udev/rules.d/90-strait.rules
%{_prefix}/lib/ocf/resource.d/strait
%{_prefix}/libexec/strait
%dir %{_datadir}/strait
%{_datadir}/strait/alerts.yml
%{_datadir}/strait/dashboard.json
%{_datadir}/strait/multipath.conf
%{units}/strait.service
%{units}/strait-connect.service
%{units}/strait-metrics.*

%files bench
%license COPYING
%{_bindir}/strait-bench
%{_bindir}/strait-link
%{_datadir}/bash-completion/completions/strait-*
%dir %{_datadir}/strait
%{_datadir}/strait/plans
%{_mandir}/man1/strait-*.1*
%{_mandir}/man5/strait-bench.*.5*
