#!/bin/sh
# Writes a small Debian system as a tar file to stdout, from this machine's packages. That is many times quicker than debootstrap.
# Like the default base it has git and Python, and lacks bubblewrap. It has Node, since Debian's npm is 400 packages.
set -eu
made=$1 # an empty folder to work in
wanted="apt debian-archive-keyring mawk passwd ca-certificates git python3 nodejs npm
  $(dpkg-query -W -f '${Essential} ${Package}\n' | sed -n 's/^yes //p')"
dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' >"$made/installed"
packages=$(apt-cache depends --recurse --installed --important $wanted | grep -Fxf "$made/installed" | sort -u)

mkdir -p "$made/root" && cd "$made/root"
mkdir -p etc/apt etc/dpkg/dpkg.cfg.d var/lib/dpkg
dpkg-query -s $packages >var/lib/dpkg/status
. /etc/os-release
apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) main' | grep " $VERSION_CODENAME" | sort -u >etc/apt/sources.list
echo force-unsafe-io >etc/dpkg/dpkg.cfg.d/quick
# The machine may trust a mirror's certificate, which an upgrade would drop from the usual file.
cp /etc/ssl/certs/ca-certificates.crt etc/trusted.crt
cp /usr/share/base-passwd/passwd.master etc/passwd
cp /usr/share/base-passwd/group.master etc/group

cd /
{
  # A package may name a file by way of a link, such as /bin.
  dpkg-query -L $packages | grep '^/' | grep -Ev '^/usr/(share/(doc|man|locale|info|zoneinfo)|include)/|^/(proc|sys|dev)/' |
    sed -E 's#^/(bin|sbin|lib|lib64)/#/usr/\1/#'
  for package in $packages; do printf '%s\n' /var/lib/dpkg/info/"$package"[.:]*; done
  # npm may have replaced its own files.
  [ ! -d /usr/lib/node_modules/npm ] || find /usr/lib/node_modules/npm
  # What the packages' scripts made.
  printf '%s\n' /var/lib/dpkg/info/format /usr/bin/awk /etc/alternatives/awk /etc/ssl/certs/ca-certificates.crt /etc/pam.d/common-*
} | sed 's#^/##' | LC_ALL=C sort -u | while read -r file; do [ ! -e "$file" ] || echo "$file"; done >"$made/files"
(cd "$made/root" && find . -type f) >"$made/own"
tar -c --no-recursion -T "$made/files" -C "$made/root" -T "$made/own"
