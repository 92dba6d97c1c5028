/** Something that the owner can fix. Front ends show its message alone, with no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
  /** The message for the page and for MCP, where the owner has no command line. */
  withoutFlags = this.message;

  /** For a message that names one of a command's flags. */
  orWithoutFlags(message: string): this {
    this.withoutFlags = message;
    return this;
  }
}
