package settings

import (
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/multiformats/go-multiaddr"

	"github.com/thymus-network/thymus/internal/base/didkey"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A kind checks a value's text and stores what it means. All sources share it, so they take the same values.
type kind struct {
	// set returns the value as it is shown. It gets exactly one text, unless isList.
	set                      func(texts []string) (shown any, _ error)
	isList, isSwitch, isPath bool
}

func single(set func(string) (any, error)) kind {
	return kind{set: func(texts []string) (any, error) { return set(texts[0]) }}
}

func mustBe(legal, got string) error { return fmt.Errorf("must be %s, not %.60q", legal, got) }

func isOff(word string) bool {
	return slices.Contains([]string{"off", "never", "none", "false"}, strings.ToLower(word))
}

func text(target *string) kind {
	return single(func(given string) (any, error) {
		*target = given
		return given, nil
	})
}

func path(target *string) kind {
	k := text(target)
	k.isPath = true
	return k
}

// masked stands for a secret that is set.
const masked = "********"

func secret(target *string) kind {
	return single(func(given string) (any, error) {
		*target = given
		if given == "" {
			return "", nil
		}
		return masked, nil
	})
}

func onOff(target *bool) kind { return boolean(target, true) }

// boolean stores whenOn for a switch that is on, and the opposite for one that is off.
func boolean(target *bool, whenOn bool) kind {
	k := single(func(given string) (any, error) {
		word := strings.ToLower(given)
		on := slices.Contains([]string{"true", "t", "yes", "y", "on", "1"}, word)
		if !on && !slices.Contains([]string{"false", "f", "no", "n", "off", "0"}, word) {
			return nil, mustBe("true or false", given)
		}
		*target = on == whenOn
		return on, nil
	})
	k.isSwitch = true
	return k
}

func number(target *int, least int) kind {
	return single(func(given string) (any, error) {
		n, err := strconv.ParseInt(given, 10, 32)
		if least == 0 && isOff(given) {
			n, err = 0, nil
		}
		if err != nil || int(n) < least {
			return nil, mustBe(fmt.Sprintf("a whole number from %d to %d", least, math.MaxInt32), given)
		}
		*target = int(n)
		return n, nil
	})
}

func duration(target *time.Duration) kind {
	return single(func(given string) (_ any, err error) {
		if *target, err = timetext.Duration(strings.ToLower(given)); err != nil || *target <= 0 {
			return nil, mustBe("a duration of more than zero, such as 90s or 5m", given)
		}
		return strings.ToLower(given), nil
	})
}

func period(target *time.Duration) kind {
	return single(func(given string) (_ any, err error) {
		if isOff(given) {
			*target = snapshot.Never
			return "off", nil
		}
		if *target, err = timetext.Duration(strings.ToLower(given)); err != nil || *target < time.Second {
			return nil, mustBe("off, or a duration of a second or more, such as 15m or 1d", given)
		}
		return strings.ToLower(given), nil
	})
}

func address(target *string, mayBeOff bool) kind {
	return single(func(given string) (any, error) {
		if mayBeOff && (given == "" || isOff(given)) {
			*target = ""
			return "off", nil
		}
		_, port, _ := net.SplitHostPort(given) // a fault leaves no port
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return nil, mustBe("HOST:PORT with a port from 0 to 65535, such as 127.0.0.1:8080", given)
		}
		*target = given
		return given, nil
	})
}

func list[T any](target *[]T, parse func(string) (T, error)) kind {
	return kind{isList: true, set: func(texts []string) (_ any, err error) {
		// An empty list is not nil: it keeps nothing, where nil keeps the default.
		*target = make([]T, len(texts))
		shown := make([]any, len(texts))
		for i, given := range texts {
			shown[i] = given
			if (*target)[i], err = parse(given); err != nil {
				return nil, err
			}
		}
		return shown, nil
	}}
}

func anyText(given string) (string, error) {
	if given == "" {
		return "", errors.New("has an empty item")
	}
	return given, nil
}

func listenAddr(given string) (string, error) {
	if _, err := multiaddr.NewMultiaddr(given); err != nil {
		return "", mustBe("a multiaddr, such as /ip4/0.0.0.0/tcp/4701", given)
	}
	return given, nil
}

func peerAddr(given string) (string, error) {
	_, err := peeraddr.Parse(given)
	return given, err
}

func publisherID(given string) (string, error) {
	id := didkey.Prefix + strings.TrimPrefix(strings.TrimSpace(given), didkey.Prefix)
	if _, ok := didkey.Parse(id); !ok {
		return "", fmt.Errorf("%.70q is not a publisher's ID, which starts with did:key:z6Mk; thymus id prints it", id)
	}
	return id, nil
}
