// The npm package base-x, with the alphabet as an argument, as the crate takes it.
import basex from "base-x";

export function encode(alphabet: string, data: Uint8Array): string {
  return basex(alphabet).encode(data);
}

export function decode(alphabet: string, text: string): Uint8Array {
  return basex(alphabet).decode(text);
}
