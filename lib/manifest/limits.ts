export const MAX_DOCUMENT_BYTES = 256 * 1024;
export const MAX_DEPTH = 64;
export const MAX_REQUEST_DOCUMENTS = 500;
export const MAX_REQUEST_BYTES = 5_000_000;
/** What YAML aliases may add to one input, all its documents together. */
export const MAX_ALIAS_BYTES = 5_000_000;

export const TOO_LARGE = `the document is larger than the limit of ${MAX_DOCUMENT_BYTES / 1024} KiB`;
export const TOO_DEEP = `the document is nested deeper than the limit of ${MAX_DEPTH} levels`;
export const TOO_MANY_ALIASES = `YAML aliases expand past the limit of ${MAX_ALIAS_BYTES / 1e6} MB for one input`;
