// An error with an HTTP status. The message is shown unchanged to a model or a person, so it says what to do.
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}
