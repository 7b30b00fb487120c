/** Ends a command with a message for the user and no stack trace. With no message, all has been said already. */
export class Failure extends Error {
  override readonly name: string = 'Failure';
  readonly exitCode: number;

  constructor(message = '', exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** The server's answer to a request that it would not carry out. */
export class Refusal extends Failure {
  override readonly name = 'Refusal';
  readonly status: number;
  readonly code: unknown;

  constructor(status: number, message: string, code?: unknown) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
