import { setToken, token } from "./token";
import type { Problem } from "./types";

export interface Fault {
  error: string;
  problems?: Problem[];
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly fault: Fault,
  ) {
    super(fault.error);
  }
}

interface Call {
  method?: string;
  body?: object;
  signal?: AbortSignal;
}

async function request(path: string, { method, body, signal }: Call): Promise<Response> {
  const sent = token();
  const response = await fetch(`api/${path}`, {
    method,
    signal,
    body: JSON.stringify(body),
    headers: { Authorization: `Bearer ${sent}`, "Content-Type": "application/json" },
  }).catch((error: Error) => {
    throw signal?.aborted ? error : new Error("The worker does not answer.");
  });
  if (response.ok) return response;
  if (response.status === 401 && sent === token()) setToken(null);
  throw new ApiError(response.status, await response.json().catch(() => ({ error: `The answer was ${response.status}.` })));
}

const call = async <T>(path: string, options: Call): Promise<T> => (await request(path, options)).json();

export const get = <T>(path: string, signal?: AbortSignal) => call<T>(path, { signal });
export const post = <T>(path: string, body: object = {}, signal?: AbortSignal) => call<T>(path, { method: "POST", body, signal });
export const remove = (path: string) => call(path, { method: "DELETE" });

/** Gives each line of JSON as it arrives. */
export async function* stream<T>(path: string, body: object, signal: AbortSignal): AsyncGenerator<T> {
  const reader = (await request(path, { method: "POST", body, signal })).body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop()!;
    for (const line of lines) yield JSON.parse(line);
  }
}
