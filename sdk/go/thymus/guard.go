package thymus

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
)

// Guard returns a tool that puts each call through the gate, and records how
// it went. A call that is stopped fails with a [DeniedError]. Rules see the
// arguments as JSON, and a patched call gets what the mended JSON decodes to.
func Guard[Args, Result any](
	c *Client, name string, tool func(context.Context, Args) (Result, error),
) func(context.Context, Args) (Result, error) {
	return func(ctx context.Context, args Args) (result Result, _ error) {
		sent, err := encode(args)
		if err != nil {
			return result, err
		}
		call := Call{Run: c.RunName(ctx), CallID: rand.Text(), Tool: name, Args: sent}
		ctx, own, err := c.work.enter(ctx, &call)
		if err != nil {
			return result, err
		}
		defer c.work.leaveCall(own)
		if call.Status != "" {
			err := c.replay(call, &result)
			return result, err
		}
		d, err := c.Gate(ctx, Event{"op": "call", "tool": name, "args": call.Args, "call_id": call.CallID})
		if errors.Is(err, ErrUnavailable) && c.config.WhenDown == Allow {
			c.config.Log.WarnContext(ctx, "thymus: a call runs unchecked", "tool", name, "error", err)
			return tool(ctx, args)
		}
		if err != nil {
			return result, err
		}
		if d, err = c.awaitApproval(ctx, d); err != nil {
			return result, err
		}
		if d.Action == Patch {
			var mended struct{ Args Args }
			err = c.decode(d.Event, &mended)
			args = mended.Args
		}
		if err == nil {
			result, err = tool(ctx, args)
		}
		c.warnUnrecorded(ctx, c.report(context.WithoutCancel(ctx), d, result, err))
		return result, err
	}
}

func (c *Client) report(ctx context.Context, d Decision, result any, failure error) error {
	post := func(key string, value any) error {
		err := c.send(ctx, request{path: c.base + "/gate/" + d.ID + "/result", body: Event{key: value}}, nil)
		return ignore(ErrConflict, err) // an earlier try got through
	}
	if failure != nil {
		text := failure.Error()
		text = fmt.Sprintf("%.65536s", cmp.Or(text, "error"))
		if errors.Is(failure, context.Canceled) {
			text = "interrupted: " + text // which tells rules that it may have had its effect
		}
		return post("error", text)
	}
	err := post("result", result)
	if err != nil && !errors.Is(err, ErrUnavailable) {
		return post("result", fmt.Sprintf("(not recorded: %v)", err))
	}
	return err
}
