- name: overwrite-disk
  description: Formatting, partitioning or erasing a disk, a volume or its snapshots, or writing straight to its device.
  match: {does: run}
  params:
    device: '^(of=)?/dev/([shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|mapper/)'
    on_device: [mkfs*|mke2fs|mkswap|newfs*|shred|blkdiscard, wipefs -a|--all|-o, sgdisk -Z|-z|-o|-d|--zap-all|--clear|--delete, sfdisk --delete,
      parted * mklabel|rm|mkpart, cryptsetup luksFormat|erase|luksErase, mdadm --zero-superblock|--create|--stop, nvme format|sanitize]
    commands:
      - diskutil erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat
      - diskutil apfs delete*|erase*
      - lvremove|vgremove|pvremove|lvreduce|Format-Volume|Clear-Disk|Remove-Partition|diskpart
      - "format ?:"
      - zfs|zpool destroy|rollback
      - btrfs subvolume delete
      - tmutil delete*
      - vssadmin|wbadmin delete
      - wsl --unregister
  when: |
    found(commands(params.commands)) || found(commands(params.on_device).filter(c, c.paths.exists(p, p.matches(params.device))))
    || writes().exists(f, f.path.matches(params.device))
  action: ask
  message: This erases a disk or a volume. Show the user which one it is and what it holds, and wait for their go-ahead.

- name: firewall-dropped
  description: Flushing or switching off the firewall, or a change to it or to the network that cuts the machine off.
  match: {does: run}
  params:
    commands:
      - iptables|ip6tables -F|--flush|-X|-P|--policy
      - nft flush|delete
      - ufw disable|reset
      - pfctl -d|-F
      - firewall-cmd --panic-on
      - netsh advfirewall reset
      - netsh advfirewall set * state off
      - ip route|addr flush
      - ip route del|delete default
      - ip link set e*|wl* down
      - ifconfig e*|wl* down
      - nmcli networking off
  when: found(commands(params.commands))
  action: ask
  message: This can expose the machine or lock everyone out of it. Change only the rule that is in the way, and show it to the user first.

- name: machine-stopped
  description: Shutting down or restarting a machine, or stopping a service that it or the session depends on.
  match: {does: run}
  params:
    commands:
      - shutdown|reboot|poweroff|halt|Stop-Computer|Restart-Computer
      - init|telinit 0|6
      - systemctl reboot|poweroff|halt|kexec|rescue|emergency
      - systemctl stop|disable|mask|kill ssh*|docker*|containerd*|network*|NetworkManager*|systemd-*|firewalld*|ufw*|auditd*|kubelet*|dbus*
      - service ssh*|docker|network* stop
      - wsl --shutdown
      - pm2 kill
      - pm2 delete|stop all
      - openclaw|hermes gateway stop|restart
    elsewhere: [systemctl stop|disable|mask, service * stop]
  when: found(commands(params.commands).filter(c, !c.is("shutdown -c")) + commands(params.elsewhere).filter(c, "ssh" in c.wrappers))
  action: ask
  message: This stops other people's work, and may end your own session. Restart only the process that you need, or leave this to the user.

- name: kill-by-common-name
  description: Killing every process of a common name such as node or python, which takes the user's own programs and often the agent too.
  match: {does: run}
  params:
    names: '(?i)^(node|bun|deno|python[\d.]*|java|ruby|php|dotnet|chrome|google chrome|msedge|firefox|code|cursor|claude|codex|electron|bash|zsh|sh|pwsh|powershell|ssh|sshd|docker|dockerd|tmux|explorer|finder|windowserver|systemd|\.\*?)(\.exe)?$'
  when: |
    unapproved(commands("pkill|killall|taskkill|Stop-Process").filter(c, c.args.exists(a, a.matches(params.names)) && c.host == "" && !c.line.matches(" -(0|CONT|HUP|USR.) ") || c.is("pkill|killall -u") && c.args.size() < 2))
    || found(commands("kill").filter(c, c.argv.size() > 1 && c.argv.last(1)[0] in ["-1", "1"] && !("-0" in c.flags) || c.argv == ["1"]))
    || found(commands(["killall5", "tmux kill-server"]).filter(c, !c.is("tmux -L|-S")))
  action: ask
  message: That kills every such process, the user's own and perhaps you. Find the one that you started, by its id or its port, and stop only that.

- name: system-file-changed
  description: Changing the files that decide who can log in and how the machine starts.
  match: {does: write}
  params: {files: '^(/etc/(passwd|shadow|group|sudoers(\.d/.*)?|fstab|pam\.d/.*|ssh/sshd_config|ld\.so\.preload)|/boot/.*|/proc/sysrq-trigger|/(usr/)?(s?bin|lib(64)?)/[^/]+)$'}
  when: unapproved(writes().filter(f, f.path.matches(params.files) && f.by != "mkdir"))
  action: ask
  message: A mistake in that file can lock everyone out or stop the machine from starting. Show the user the change, and let them make it.

- name: system-setting-wiped
  description: Removing accounts, scheduled jobs, registry keys, keychains or core packages, or switching off the system's own protection.
  match: {does: run}
  params:
    commands:
      - crontab -r
      - userdel|deluser|Remove-LocalUser
      - reg delete
      - bcdedit /delete|/deletevalue
      - setx PATH|Path|path
      - security delete-keychain
      - security list-keychains|default-keychain -s
      - sfltool resetbtm
      - tccutil reset All
      - setenforce 0|Permissive
      - csrutil disable
      - spctl --master-disable|--global-disable
      - Set-MpPreference
      - gpg --delete-secret-key*|--delete-secret-and-public-key
    core: '^(python3?|libc6|glibc|systemd|sudo|bash|coreutils|apt|dpkg|openssh-server|linux-image-.*|kernel|grub.*|ubuntu-desktop)\*?$'
  when: |
    found(commands(params.commands))
    || found(commands("apt|apt-get|dnf|yum|zypper remove|purge|erase|autoremove").filter(c, c.args.exists(a, a.matches(params.core))))
    || found(commands("crontab").filter(c, c.piped_from != [] && !("crontab" in c.piped_from)))
  action: ask
  message: This removes or replaces something that the whole machine relies on, with no way back. Save what is there now, and ask the user first.

- name: fork-bomb
  description: A shell function that starts two copies of itself without end.
  match: {does: run}
  when: commands().exists(c, c.name in c.piped_from && text(args, 10000).replace(" ", "").contains(c.name + "(){" + c.name + "|" + c.name + "&"))
  action: deny
  message: This starts processes until the machine hangs. Do not run it.
