// What is kept of an OpenAPI description: the tools as they are listed, and how to make each one's request.
import type { Note } from '../../../mcp/client/catalogue/notes.ts';

export interface Parameter {
  /** The tool's argument. It differs from `name` only where two parameters share a name. */
  argument: string;
  name: string;
  in: 'path' | 'query' | 'header';
  required: boolean;
  /** One of OpenAPI's styles, or `json` for a parameter that is given by its `content`. */
  style: string;
  explode: boolean;
  /** Whether its schema allows an object, whose keys may become names in the query. */
  takesObject: boolean;
}

/** How one field of a form is sent. */
export interface Field extends Pick<Parameter, 'style' | 'explode'> {
  isBinary: boolean;
  contentType?: string;
}

export interface Body {
  mediaType: string;
  format: 'json' | 'form' | 'multipart' | 'text' | 'binary';
  required: boolean;
  fields: Map<string, Field>;
}

export interface Operation {
  /** In upper case. */
  method: string;
  /** The template, as in `/pets/{id}`. */
  path: string;
  parameters: Parameter[];
  body?: Body;
  accept: string;
}

export interface Api {
  /** The list of tools, as JSON. */
  tools: string;
  /** By the tool's name. */
  operations: Map<string, Operation>;
  /** Every described operation, also those that are not offered. */
  described: Pick<Operation, 'method' | 'path'>[];
  notes: Note[];
}

/** The argument that holds the request's body. */
export const BODY = 'body';

export const isJson = (mediaType: string): boolean => /^[^;]*[/+]json\s*(;|$)/i.test(mediaType);

export const isText = (mediaType: string): boolean =>
  isJson(mediaType) ||
  /^text\/|^[^;]*[/+-](xml|yaml|ndjson|javascript|graphql|urlencoded)\s*(;|$)|charset=/i.test(mediaType);
