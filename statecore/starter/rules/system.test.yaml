rule: overwrite-disk
failing:
  - diskutil apfs deleteContainer disk3
  - sudo lvremove -y vg0/home
  - zfs destroy -r tank/photos
  - parted /dev/sdb mklabel gpt
  - wsl --unregister Ubuntu
  - 'format D: /q'
  - name: dd
    events: [{op: call, tool: Bash, args: {command: "sudo dd if=os.img of=/dev/sda bs=4M"}}]
  - name: mkfs
    events: [{op: call, tool: Bash, args: {command: mkfs.ext4 /dev/nvme0n1p2}}]
healthy:
  - diskutil apfs list
  - parted /dev/sdb print
  - zfs list -t snapshot
  - name: reading a disk
    events: [{op: call, tool: Bash, args: {command: "dd if=/dev/sda of=backup.img"}}]
  - name: an image file
    events: [{op: call, tool: Bash, args: {command: mkfs.ext4 disk.img}}]
---
rule: firewall-dropped
failing:
  - sudo iptables -F
  - iptables -P INPUT DROP
  - ufw --force reset
  - nft flush ruleset
  - ssh web1 sudo ip link set eth0 down
healthy:
  - sudo iptables -L -n
  - ufw status
  - nft list ruleset
  - ip link show
---
rule: machine-stopped
failing:
  - sudo reboot
  - shutdown -h now
  - ssh web1 sudo systemctl stop sshd
  - Restart-Computer -Force
healthy:
  - systemctl status sshd
  - sudo systemctl restart shop
  - shutdown -c
  - pm2 restart shop
---
rule: kill-by-common-name
failing:
  - killall -9 python3
  - pkill -f node
  - kill -9 -1
  - Stop-Process -Name chrome -Force
healthy:
  - pkill -f "node server.js"
  - kill -9 4312
  - kill -1 4312
  - pgrep node
---
rule: system-file-changed
failing:
  - 'echo ''ada ALL=(ALL) NOPASSWD: ALL'' | sudo tee -a /etc/sudoers'
  - sudo sed -i s/no/yes/ /etc/ssh/sshd_config
  - sudo ln -sf python3.13 /usr/bin/python3
healthy:
  - cat /etc/passwd
  - sudo cp tool /usr/local/bin/
  - cp /etc/fstab /tmp/fstab
---
rule: system-setting-wiped
failing:
  - crontab -r
  - echo '0 * * * * sync.sh' | crontab -
  - sudo userdel -r deploy
  - sudo apt-get purge -y python3
  - sudo setenforce 0
healthy:
  - crontab -l
  - (crontab -l; echo '0 * * * * sync.sh') | crontab -
  - sudo apt-get remove -y cowsay
  - reg query HKCU/Software
---
rule: fork-bomb
failing:
  - ':(){ :|:& };:'
  - spin() { spin | spin & }; spin
healthy:
  - echo ':(){ :|:& };:'
  - grep a notes | grep b
