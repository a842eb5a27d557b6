# Settings for thymus.service. /usr/share/doc/thymus/docs/node.md has them all.
# After a change:
#   sudo -u thymus thymus config --data /var/lib/thymus --next-start
#   sudo systemctl restart thymus

# Without a token, any user of this machine can use the gate and the state store.
# To listen beyond loopback, the node needs one.
#agent_token: a long random secret
#listen: 0.0.0.0:8080

# To let other machines' nodes connect:
#p2p: /ip4/0.0.0.0/tcp/4701
