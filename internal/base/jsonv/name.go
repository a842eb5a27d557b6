package jsonv

// Name spells any value as an id, so that the number 7 names what "7" does. Null names nothing.
func Name(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	}
	return Key(v)
}
