export type * from "./claims.js";
export { evidence } from "./claims.js";
export { Client, type ClientOptions, type Terms } from "./client.js";
export {
  Conflict,
  Denied,
  InvariantViolation,
  NotRepeated,
  Pending,
  Refused,
  ShutDown,
  StaleState,
  ThymusError,
  Unavailable,
} from "./errors.js";
export type * from "./types.js";
export { absent, unchanged } from "./types.js";
