/** An answer that the caller can act on. Its message is shown to a model or a person as it is. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}
