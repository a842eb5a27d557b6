package node

import "context"

func (n *Node) notify(context.Context) error { return nil }
