// The shapes of what src/view/answers/ writes. Lengths are nanoseconds. A `ts` is text, for BigInt.

/**
 * @typedef {{generation: number, title: string, news: string, failed: boolean, done: number, total: number}} Status
 *
 * @typedef {object} Row
 * @property {string} name
 * @property {string[]} streams top to bottom
 * @property {number} [utid]
 * @property {number} [id]
 * @property {string} [unit]
 *
 * @typedef {{key: string, name: string, id?: number, folded: boolean, rows: Row[]}} Group
 *
 * @typedef {object} Catalog
 * @property {number} generation
 * @property {boolean} live
 * @property {boolean} narrowed by options such as --thread, which the counts below pass over
 * @property {string} origin from which times are counted
 * @property {string} start
 * @property {string} end
 * @property {number} zones
 * @property {number} samples
 * @property {number} logs
 * @property {{series: string, choices: string[], count: number, hitches: number, budget: number, p50: number,
 *   p99: number, worst: number, start: string, end: string}} [frames]
 * @property {Group[]} groups
 *
 * @typedef {{number: number, ts: string, dur: number, hasNoEnd?: boolean}} Frame
 *
 * @typedef {object} Sketch
 * @property {string} stream
 * @property {number} [count] of its runs in the tail
 * @property {Float64Array} [runs] those, once timeline/picture.js has unpacked them
 * @property {number} [depth] its lanes at these times, of which only some may have been asked for
 * @property {string[]} [labels]
 * @property {number[]} [activities] by label: running, runnable, blocked or unknown
 * @property {(number | null)[]} [values] four each: the cell, and the least, greatest and last
 * @property {number | null} [earlier]
 * @property {number[]} [pending] first and last cells of what is not outlined yet
 *
 * @typedef {object} Found
 * @property {string} stream
 * @property {number} ordinal
 * @property {number} id
 * @property {string} name
 * @property {string} ts
 * @property {number} dur
 * @property {boolean} unfinished
 * @property {number} lane
 * @property {number} [self]
 * @property {{name: string, ordinal: number}} [parent]
 * @property {[string, string][]} fields
 * @property {[string, string][]} args
 * @property {string[]} [stack]
 *
 * @typedef {{utid: number, ts: string, dur: number}} Turn
 *
 * @typedef {object} Verdict
 * @property {number} number
 * @property {string} [name]
 * @property {string} ts
 * @property {number} dur
 * @property {number} utid
 * @property {boolean} unfinished
 * @property {number} compared
 * @property {number} excess
 * @property {number} rest
 * @property {number[]} activities
 * @property {{excess: number, text: string, chain: Turn[]}[]} causes
 * @property {{depth: number, text: string, dur: number, usual: number, calls: number,
 *   usualCalls: number}[]} evidence
 * @property {string[]} advice
 *
 * @typedef {object} Histogram
 * @property {number} count
 * @property {number} shorter
 * @property {number} total
 * @property {number} min
 * @property {number} p50
 * @property {number} p90
 * @property {number} p99
 * @property {number} max
 * @property {{stream: string, ordinal: number}} longest
 * @property {number[]} edges
 * @property {number[]} counts
 *
 * @typedef {{ts: string, utid?: number, stream?: string, ordinal?: number, lane?: number,
 *   name?: string}} ArrowEnd
 * @typedef {{name: string, place: string, nameId: number, placeId: number, self: number, total: number, count: number, mean: number,
 *   p50: number, p99: number, max: number}} TableRow
 * @typedef {{name: string, nameId: number, depth: number, total: number, self: number, count: number}} FlameNode
 * @typedef {{ordinal: number, ts: string, thread: string, level: string, category: string,
 *   message: string}} LogLine
 * @typedef {null | string | [string]} SqlValue the last is a number
 *
 * @typedef {object} Answers
 * @property {Status} status
 * @property {Status} cancel
 * @property {Catalog} catalog
 * @property {{losses: {name: string, count: number, description: string, detail: string}[]}} losses
 * @property {{sketches: Sketch[], frames: Frame[], unfinished?: Frame, tail?: Uint8Array}} timeline
 * @property {{frames: Frame[]}} frames
 * @property {{explained: number, worst: Frame[], advice: string[],
 *   groups: {lost: number, count: number, text: string, worst: Frame}[]}} hitches
 * @property {Verdict} why
 * @property {{found?: Found}} pick
 * @property {{found?: Found}} row
 * @property {{found?: Found}} slice
 * @property {{found?: Found}} find
 * @property {{found?: Found}} longest
 * @property {{count: number}} matches
 * @property {Histogram} histogram
 * @property {{arrows: ArrowEnd[][], crowded: boolean}} arrows
 * @property {{names: number, sorted: number, zones: number, unfinished: number, rows: TableRow[]}} table
 * @property {{total: number, nodes: FlameNode[]}} flame
 * @property {{more: boolean, lines: LogLine[]}} logs
 * @property {{columns: string[], rows: SqlValue[][], more: boolean}} sql
 */

export {};
