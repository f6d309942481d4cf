#!/usr/bin/env bash
# Runs a command on the host `near`, which a cable joins to the host `far` and to nothing else. Both are namespaces of
# this machine, and all their processes end with the command. `$SSH far` reaches a private sshd there.
set -euo pipefail

if (($# < 2)); then
    echo "usage: $0 FOLDER_FOR_SSHD COMMAND..." >&2
    exit 2
fi
packages=$(realpath -m "$1")
shift

if [[ ! -v CLUSTER ]]; then
    # Unpacked and not installed, since the package would start a server for all the world.
    if [[ ! -x $packages/usr/sbin/sshd ]]; then
        mkdir -p "$packages"
        (cd "$packages" && apt-get download -qq openssh-server && dpkg-deb --extract openssh-server_*.deb .)
    fi
    as_root=()
    ((EUID == 0)) || as_root=(sudo --preserve-env)
    exec "${as_root[@]}" env CLUSTER=/run/cluster unshare --net --uts --mount --pid --fork --mount-proc --kill-child \
        "$0" "$packages" "$@"
fi

mount -t tmpfs -o mode=755 none /run
mkdir -p "$CLUSTER/home" /run/sshd
# Each host's users and names, in place of this machine's.
printf '%s\n' "root:*:0:0::$CLUSTER/home:/bin/sh" 'sshd:*:65533:65534::/run/sshd:/bin/false' >"$CLUSTER/passwd"
printf '%s\n' '127.0.0.1 localhost' '192.0.2.1 near' '192.0.2.2 far' >"$CLUSTER/hosts"
mount --bind "$CLUSTER/passwd" /etc/passwd
mount --bind "$CLUSTER/hosts" /etc/hosts

hostname near
ip netns add far
ip link add name cable type veth peer name cable netns far
ip address add 192.0.2.1/24 dev cable
ip -netns far address add 192.0.2.2/24 dev cable
for link in lo cable; do
    ip link set "$link" up
    ip -netns far link set "$link" up
done

for key in host user; do ssh-keygen -q -t ed25519 -N '' -f "$CLUSTER/$key"; done
echo "far $(cat "$CLUSTER/host.pub")" >"$CLUSTER/known_hosts"
printf '%s\n' "IdentityFile $CLUSTER/user" "UserKnownHostsFile $CLUSTER/known_hosts" >"$CLUSTER/ssh_config"
printf '%s\n' "HostKey $CLUSTER/host" "AuthorizedKeysFile $CLUSTER/user.pub" 'ListenAddress 192.0.2.2' \
    'PasswordAuthentication no' 'KbdInteractiveAuthentication no' 'StrictModes no' >"$CLUSTER/sshd_config"
# Newer releases of sshd are several programs.
for part in Session Auth; do
    program=$packages/usr/lib/openssh/sshd-${part,}
    [[ ! -x $program ]] || echo "Sshd${part}Path $program" >>"$CLUSTER/sshd_config"
done
# shellcheck disable=SC2016
nsenter --net=/run/netns/far unshare --uts sh -c 'hostname far && exec "$@"' sh \
    "$packages/usr/sbin/sshd" -f "$CLUSTER/sshd_config" -E "$CLUSTER/sshd.log"

export SSH="ssh -F $CLUSTER/ssh_config"
$SSH -o BatchMode=yes -o ConnectionAttempts=5 far true
"$@"
