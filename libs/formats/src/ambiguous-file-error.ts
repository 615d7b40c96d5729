import { FileError } from '#runtime';

/**
 * The file can be read in two ways, or is in no supported format. The check before a load stops the
 * load for it; met later, it fails that file. The message names the cause and the flag that decides.
 */
export class AmbiguousFileError extends FileError {}
