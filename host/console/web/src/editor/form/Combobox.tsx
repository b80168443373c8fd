import { useEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "../../ui/Icon";

export interface Suggestion {
  value: string;
  icon: IconName;
  detail?: string;
  /** Taking it leads to further suggestions. */
  folder?: boolean;
}

export interface Attributes {
  id: string;
  value: string;
  placeholder: string;
}

interface Props {
  attributes: Attributes;
  suggestions: Suggestion[];
  /** What to say under them, if anything. */
  note?: string;
  open: boolean;
  onOpen: (open: boolean) => void;
  onText: (text: string) => void;
}

/** A text field with suggestions, after the ARIA combobox pattern. */
export function Combobox({ attributes, suggestions, note, open, onOpen, onText }: Props) {
  const [activeValue, setActive] = useState<string>();
  const list = useRef<HTMLDivElement>(null);
  const active = suggestions.findIndex(({ value }) => value === activeValue);
  useEffect(() => list.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" }), [active]);
  useEffect(() => list.current?.scrollIntoView({ block: "nearest" }), [open, suggestions.length]);

  const enter = (text: string, stayOpen = true) => {
    onText(text);
    onOpen(stayOpen);
    setActive(undefined);
  };
  const step = (by: number) => {
    onOpen(true);
    setActive(suggestions.at((Math.max(active, by < 0 ? 0 : -1) + by) % suggestions.length)?.value);
  };
  const take = ({ value, folder }: Suggestion) => enter(value, !!folder);
  const onKeyDown = (event: KeyboardEvent) => {
    const close = () => onOpen(false);
    const command = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      Escape: close,
      Enter: open && active >= 0 ? () => take(suggestions[active]) : close,
    }[event.key];
    if (command) event.preventDefault();
    command?.();
  };
  const listId = `${attributes.id}:list`;
  return (
    <div class="combobox">
      <input
        {...attributes}
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={open}
        aria-controls={listId}
        aria-activedescendant={open && active >= 0 ? `${listId}.${active}` : undefined}
        onInput={(e) => enter(e.currentTarget.value)}
        onKeyDown={onKeyDown}
        onFocus={() => onOpen(true)}
        onClick={() => onOpen(true)}
        onBlur={() => onOpen(false)}
      />
      {open && (
        <div class="suggestions" id={listId} role="listbox" tabIndex={-1} ref={list} onMouseDown={(e) => e.preventDefault()}>
          {suggestions.map((suggestion, i) => (
            <div id={`${listId}.${i}`} role="option" aria-selected={i === active} onClick={() => take(suggestion)}>
              <Icon name={suggestion.icon} />
              <span class="fill">{suggestion.value}</span>
              <small class="muted">{suggestion.detail}</small>
            </div>
          ))}
          {note && (
            <small class="muted" role="status">
              {note}
            </small>
          )}
        </div>
      )}
    </div>
  );
}
