// A ticket names a held call, so that any process can resume it. All the clients write it alike.

export interface Ticket {
  run: string;
  call_id: string;
  tool: string;
  /** The question's id at the gate. */
  id: string;
}

export const writeTicket = (ticket: Ticket): string => JSON.stringify({ version: 1, ...ticket });

export function readTicket(text: string): Ticket {
  try {
    const { version, run, call_id, tool, id } = JSON.parse(text);
    const whole = [run, call_id, tool, id].every((part) => part && typeof part === "string");
    if (version === 1 && whole && /^\d+$/.test(id)) return { run, call_id, tool, id };
  } catch {
    // It gets the same error as any other text.
  }
  throw new TypeError("this is not the ticket of a pending call");
}
