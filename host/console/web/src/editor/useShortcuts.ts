import { useLayoutEffect } from "preact/hooks";

/** Takes keys that are pressed with Ctrl or ⌘, wherever the focus is. */
export function useShortcuts(commands: Record<string, () => void>) {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const command = commands[event.key];
      if (!command || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation();
      command();
    };
    addEventListener("keydown", listener, true);
    return () => removeEventListener("keydown", listener, true);
  });
}
