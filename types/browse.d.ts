/** The JSON of the Browse page: POST /api/projects/ID/gallery. */
declare namespace Browse {
  interface Query {
    words?: string;
    label?: string;
    source?: string;
    status?: string;
    batch?: number;
    import_?: number;
    person?: string;
    flagged?: boolean;
    changed?: boolean;
    reliability?: number;
    order?: string;
    probability_of?: string;
    like?: number;
    phrase?: string;
  }

  interface Tile extends Protocol.Tile {
    status: string;
    labels: [name: string, source: string][];
    reliability?: number | null;
    probability?: number | null;
    /** The note of its latest open flag. */
    flag?: string | null;
  }

  interface Found {
    /** The share of the items that the search index has reached. */
    ready: number;
    /** By filter and value. */
    counts: Record<string, Record<string, number>>;
    labels: [name: string, count: number][];
    names: Record<"batch" | "import_", Record<string, string>>;
    vocabulary: string;
    /** Names the list. Without it, only counts were asked for, and the next two are absent. */
    token?: string;
    total: number;
    tiles: Tile[];
  }

  /** Places in a list. Each range ends before its second number. */
  interface Selection {
    token: string;
    ranges: [start: number, end: number][];
  }

  interface Deed {
    action: "set" | "change" | "confirm" | "review" | "unflag" | "remove";
    row?: number;
    labels?: string[];
    add?: string;
    remove?: string;
  }

  interface Done {
    /** Its number in the project's history, unless nothing changed. */
    entry: number | null;
    summary: string;
    unchanged: number;
    /** Items that were given a label and still wait for review. */
    waiting: number;
  }

  interface Details {
    card: Protocol.ItemCard;
    tile: Tile;
    flags: { at: number; person: string; note: string }[];
    history: {
      at: number | null;
      person: string;
      deed: string;
      labels: string[];
      undone: boolean;
    }[];
  }
}
