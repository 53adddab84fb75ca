import type { Msg, Schemas } from './types'

export type ErrorCode = Schemas['Error']['code'] | 'offline'

/** A refusal by the server, or (with the code "offline") no answer from it. */
export class ApiError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly status = 0,
    readonly params: Schemas['Params'] = {},
    readonly msg?: Msg,
  ) {
    super(message)
  }
}

export const apiError = ({ code, message, params, message_msg }: Schemas['Error'], status = 0) =>
  new ApiError(code, message, status, params, message_msg)

export const hasCode = (error: unknown, ...codes: ErrorCode[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.code)

/** Says that the server did not decide on a request, so that it, or an earlier try, may have taken effect. */
export const isUnanswered = (error: unknown) =>
  !(error instanceof ApiError) ||
  error.code === 'unauthorized' ||
  (error.code === 'offline' && (error.status === 0 || error.status >= 500))
