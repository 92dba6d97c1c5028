/** Something that the owner can fix. Front ends show its message alone, with no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
}
