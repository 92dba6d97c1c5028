/** Something that the owner can mend. Front ends show its message alone, with no stack trace. */
export class Mistake extends Error {
  override name = 'Mistake';
}
