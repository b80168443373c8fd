const paths = {
  add: "M8 3v10M3 8h10",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  bucket: "M2.5 5h11L12 14H4zM5 5a3 3 0 0 1 6 0",
  check: "M3 8.5l3.5 3.5L13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  down: "M4 6l4 4 4-4",
  edit: "M3 13l.7-3.2L11 2.5 13.5 5l-7.3 7.3z",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  folder: "M2 3.5h4L7.5 5H14v7.5H2z",
  key: "M7.5 8.5L13 3M11 5l2 2M5.5 13.5a3 3 0 1 0 0-6 3 3 0 0 0 0 6",
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11.5 5.5L14 8l-2.5 2.5",
  left: "M10 4L6 8l4 4",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M4.5 3v10L13 8z",
  replay: "M2.5 2.5V6H6M2.8 6A5.5 5.5 0 1 1 2.7 9.5",
  right: "M6 4l4 4-4 4",
  save: "M8 2.5v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  up: "M4 10l4-4 4 4",
};

export type IconName = keyof typeof paths;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={paths[name]} />
  </svg>
);

export const IconButton = (props: { icon: IconName; label: string; disabled?: boolean; onClick: () => void }) => (
  <button
    type="button"
    class="quiet square"
    title={props.label}
    aria-label={props.label}
    disabled={props.disabled}
    onClick={props.onClick}
  >
    <Icon name={props.icon} />
  </button>
);
