// Reads and writes the bytes that `twinfuzz_wire` defines. Numbers are little-endian.

/** The first byte of a value. */
export const Tag = Object.freeze({
  Null: 0,
  False: 1,
  True: 2,
  Int: 3,
  BigInt: 4,
  Float: 5,
  Text: 6,
  Bytes: 7,
  List: 8,
  Set: 9,
  Map: 10,
  Record: 11,
  UnitVariant: 12,
  Variant: 13,
  Some: 14,
  Decimal: 15,
  Absent: 16,
  Tuple: 17,
  Choice: 18,
  Object: 19,
});

/** The first byte of an outcome. */
export const Ending = Object.freeze({
  Returned: 0,
  Error: 1,
  Defect: 2,
  Accident: 3,
  Refused: 4,
  Crash: 7,
  Timeout: 8,
  Memory: 9,
  TooLarge: 10,
  Unbuildable: 11,
  Unsupported: 12,
  Sequence: 13,
});

/** Ends a call for a reason of ours. It is thrown, and is no error of the user's code. */
export class Halt {
  /**
   * @param {number} ending
   * @param {string} message
   */
  constructor(ending, message) {
    this.ending = ending;
    this.message = message;
  }
}

const WORD = 2 ** 32;
/** A text of fewer UTF-16 units is quicker to copy in a loop than by a native call. */
const SHORT_TEXT = 32;
const FIRST_NON_ASCII = 0x80;

export class Reader {
  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  byte() {
    return this.bytes[this.at++];
  }

  u32() {
    return this.bytes.readUInt32LE(this.skip(4));
  }

  /** Reads an `i64`, which is rounded if it is no safe integer. */
  integer() {
    const start = this.skip(8);
    return this.bytes.readInt32LE(start + 4) * WORD + this.bytes.readUInt32LE(start);
  }

  bigInteger() {
    return this.bytes.readBigInt64LE(this.skip(8));
  }

  float() {
    return this.bytes.readDoubleLE(this.skip(8));
  }

  /** Gives a copy, as the user's code may change it. */
  blob() {
    const start = this.skip(this.u32());
    return new Uint8Array(this.bytes.subarray(start, this.at));
  }

  text() {
    const start = this.skip(this.u32());
    return this.bytes.toString("utf8", start, this.at);
  }

  /**
   * Moves past some bytes, and gives where they start.
   * @param {number} count
   */
  skip(count) {
    this.at += count;
    return this.at - count;
  }
}

export class Writer {
  bytes = Buffer.allocUnsafeSlow(1 << 16);
  length = 0;

  /**
   * Adds room at the end, and gives where it starts. It may replace `bytes`.
   * @param {number} count
   */
  extend(count) {
    const start = this.length;
    this.length += count;
    if (this.length > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * this.length);
      this.bytes.copy(larger, 0, 0, start);
      this.bytes = larger;
    }
    return start;
  }

  /** @param {number} value */
  byte(value) {
    const start = this.extend(1);
    this.bytes[start] = value;
  }

  /** @param {number} value */
  u32(value) {
    const start = this.extend(4);
    this.bytes.writeInt32LE(value | 0, start);
  }

  /** @param {number} value A safe integer, which is written as an `i64`. */
  integer(value) {
    this.u32(value);
    this.u32(Math.floor(value / WORD));
  }

  /** @param {bigint} value Its lowest 64 bits are written. */
  bigInteger(value) {
    const start = this.extend(8);
    this.bytes.writeBigInt64LE(BigInt.asIntN(64, value), start);
  }

  /** @param {number} value */
  float(value) {
    const start = this.extend(8);
    this.bytes.writeDoubleLE(value, start);
  }

  /** @param {Uint8Array} content */
  blob(content) {
    this.u32(content.length);
    const start = this.extend(content.length);
    this.bytes.set(content, start);
  }

  /** @param {string} text */
  text(text) {
    const blob = this.openBlob();
    const start = this.extend(3 * text.length);
    let written = 0;
    if (text.length < SHORT_TEXT) {
      for (; text.charCodeAt(written) < FIRST_NON_ASCII; written++) {
        this.bytes[start + written] = text.charCodeAt(written);
      }
    }
    this.length = start + (written === text.length ? written : this.bytes.write(text, start));
    this.closeBlob(blob);
  }

  /** Starts a blob whose length is not known yet. */
  openBlob() {
    return this.extend(4);
  }

  /** @param {number} blob What `openBlob` gave. */
  closeBlob(blob) {
    this.bytes.writeInt32LE(this.length - blob - 4, blob);
  }

  /** The bytes from `start` on. They are not copied. */
  since(start = 0) {
    return this.bytes.subarray(start, this.length);
  }
}
