/** The JSON that the browser and the server exchange under /api/projects/ID. */
declare namespace Protocol {
  /** An item at a glance. */
  interface Tile {
    row: number;
    id: string;
    kind: "text" | "image" | "features";
    title: string;
    text: string;
  }

  /** An item to read or look at: GET items/ROW. */
  interface Item extends Tile {
    /** Whether `text` is only the opening. */
    shortened: boolean;
    /** Authors, notes and the like. A repeated field has a line for each value. */
    columns: [name: string, value: string][];
    links: [caption: string, url: string][];
    /** Whether there is a raw record. */
    raw: boolean;
    /** Whether images/ROW gives the first pages of a PDF. */
    pages: boolean;
  }

  /** GET items/ROW/record. */
  interface RawRecord {
    text: string;
    /** Whether its subject fields are left out, as in a test part or an audit. */
    withheld: boolean;
  }

  type Suggestion = [label: string, probability: number, likely: boolean];

  /** An item to tag. Cards in the history have no `key` and no `purpose`. */
  interface ItemCard extends Item {
    key?: number;
    purpose?: "review" | "picked" | "audit" | "first";
    model: number | null;
    suggestions: Suggestion[];
    /** What people have said of single labels, which overrules the suggestions. */
    answers: [label: string, yes: boolean][];
  }

  /** One yes-or-no question, asked of several items. */
  interface ScreenCard {
    key: [label: string, rows: number[]];
    label: string;
    note: string;
    model: number | null;
    tiles: (Tile & { likely: boolean })[];
  }

  type Key = ItemCard["key"] | ScreenCard["key"];
  type WorkKind = "items" | "screens";

  /** `seen` lists the person's own operations that this one is meant to replace. */
  type Operation =
    | {
        kind: "tag";
        item: number;
        labels: string[];
        suggested: string[];
        model: number | null;
        seconds: number | null;
        seen: string[];
      }
    | {
        kind: "answers";
        label: string;
        answers: [row: number, yes: boolean, likely: boolean][];
        model: number | null;
        seconds: number | null;
        seen: string[];
      }
    | { kind: "undo" | "undo answers"; undoes: string }
    | { kind: "skip" | "unskip"; item: number }
    | { kind: "flag"; item: number; note: string };

  /** The server stores an operation once, however often its `id` arrives. */
  type SentOperation = Operation & { id: string };

  interface LeaseRequest {
    /** With "nothing" the leases are handed back; with null they are left alone. */
    want: WorkKind | "nothing" | null;
    /** The cards that the browser has already, and the stamp that they came with. */
    held?: Key[];
    stamp?: string;
  }

  /** POST sync. */
  interface Message extends LeaseRequest {
    person: string | null;
    operations: SentOperation[];
  }

  /** The answer to a message that asked for no work. */
  interface Receipt {
    stored: string[];
    /** `unseen` lists the person's own operations that the refused one would have replaced. */
    refused: { id: string; error: string; unseen?: string[] }[];
  }

  interface Counts {
    done: number;
    waiting: number;
  }

  /** The answer to a message that asked for work. */
  interface Lease<Card = unknown> extends Receipt {
    /** All the work that is leased to this person, in order. */
    leased: Key[];
    /** The cards of the leased work that the browser does not hold yet. */
    cards: Card[];
    /** Newer suggestions for the next few items, by row. */
    newer?: [number, Suggestion[]][];
    stamp: string;
    /** The vocabulary's version. */
    vocabulary: string;
    /** How many labels there are, former names included. */
    labelCount: number;
    items: Counts;
    /** Left out while items are being saved, because counting is slow. */
    questions?: Counts;
    /** Why no cards could be made. */
    problem?: string;
    /** The page that a manager should go to, when no work is left. */
    next?: string;
  }

  /** The answer to any request that failed as a whole. */
  interface Failure {
    error: string;
    stored?: undefined;
  }

  type LabelRow = [
    name: string,
    notation: string,
    synonyms: string[],
    broader: string[],
    note: string,
  ];

  /** GET vocabulary. */
  interface Vocabulary {
    version: string;
    closed: boolean;
    labels: LabelRow[];
    /** Those that the labels have, commonest first. None if the vocabulary is closed. */
    subdivisions: string[];
  }

  /** GET history?kind=items lists these, newest first. This visit's own have no `id`. */
  interface PastTag<Card = ItemCard> {
    id?: number;
    operation: string;
    labels: string[];
    suggested: string[];
    card: Card;
  }

  /** GET history?kind=screens lists these, newest first. */
  interface PastScreen<Card = ScreenCard> {
    id: number;
    operation: string;
    ticked: boolean[];
    card: Card;
  }

  /** GET items/ROW/why. */
  interface Explanation {
    words: [label: string, words: string[]][];
    similar: (Tile & { labels: string[] })[];
  }

  /** A label to add or remove. `probability` is that it applies. */
  interface Proposal {
    label: string;
    probability: number;
    uses: number;
  }

  interface Doubt {
    item: Item;
    doubt: number;
    labels: string[];
    add: Proposal | null;
    remove: Proposal | null;
  }

  /** GET doubts: the first of `total`. GET doubts/ROW?label=NAME gives an `Explanation`. */
  interface Check {
    doubts: Doubt[];
    total: number;
    checked: number;
    /** Labelled since the model was trained. */
    unseen: number;
  }

  /** POST doubts. `seen` are the item's labels on the screen; an empty `add` adds nothing. */
  type Decision =
    | { kind: "accept"; row: number; seen: string[]; add: string; remove: string }
    | { kind: "dismiss"; row: number; seen: string[] }
    | { kind: "undo"; change: number };

  /** GET /api/me. */
  interface Viewer {
    person: string;
    role: string;
  }
}
