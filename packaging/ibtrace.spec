# SPDX-License-Identifier: Apache-2.0
# Packs what `make rpm` has installed under the folder that it defines as "stage".
Name: ibtrace
Version: %{ibtrace_version}
Release: 1
Summary: eBPF tracer for InfiniBand and RDMA
License: Apache-2.0 AND (GPL-2.0-only OR BSD-2-Clause)

%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none

%description
Shows which RDMA rail or rank holds a job back, which process uses each rail,
how long work requests take, and how that compares with the hardware's counters.

%install
cp -a %{stage}/. %{buildroot}

%preun
[ "$1" != 0 ] || systemctl disable --now ibtrace-serve ibtrace-record >/dev/null 2>&1 || :

%postun
[ "$1" = 0 ] || { systemctl daemon-reload && systemctl try-restart ibtrace-serve ibtrace-record; } >/dev/null 2>&1 || :

%files
/usr/bin/ibtrace
/usr/lib/systemd/system/ibtrace-*.service
/usr/share/bash-completion/completions/ibtrace
/usr/share/ibtrace
%doc /usr/share/doc/ibtrace
%doc /usr/share/man/man1/ibtrace.1*
