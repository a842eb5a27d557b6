// Package repro works with recorded runs. [Read] understands their formats, a
// [Replayer] takes them through rules as the live gate would have, and
// [Minimize] cuts a failure down to what causes it.
package repro
