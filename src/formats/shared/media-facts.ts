import { asArray, asObject, type Path } from "../../json/value.js";
import type { Media } from "../../transcript/locators.js";
import type { Medium } from "../../transcript/parts.js";
import { spillContents, spillName } from "../../transcript/spill-names.js";
import { measure } from "./measure-media.js";

/** Measures the image or document in the block at `path`. With `named`, it also gets its spill file's name. */
export function mediumAt(media: Media, path: Path | undefined, named: boolean): Medium {
  const file = named ? spillName(spillContents({ text: "", media: [media] })[0] ?? "", media.extension) : undefined;
  return { ...measure(media), path, label: path && media.label && [...path, ...media.label], file };
}

/** The media of a result whose content lies at `path`. Those outside its list of blocks get no path. */
export function mediaOfResult(
  media: readonly Media[],
  content: unknown,
  path: Path,
  files: readonly string[],
): Medium[] {
  const [list, listPath] = Array.isArray(content)
    ? [content, path]
    : [asArray(asObject(content).value), [...path, "value"]];
  const indexes = new Map(list.map((block, index) => [block, index]));
  return media.map((each, position) => {
    const index = indexes.get(each.block);
    return {
      ...mediumAt(each, index === undefined ? undefined : [...listPath, index], false),
      file: files.at(position - media.length),
    };
  });
}
