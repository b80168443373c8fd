type Values = Record<string, string>;

export const SetValues = ({ values, onChange }: { values: Values; onChange: (values: Values) => void }) => (
  <section class="group">
    <header class="row">
      <h3>Values from --set</h3>
    </header>
    {Object.entries(values).map(([name, value]) => (
      <div class="field" key={name}>
        <label for={`set.${name}`}>{name}</label>
        <div>
          <input id={`set.${name}`} value={value} onInput={(e) => onChange({ ...values, [name]: e.currentTarget.value })} />
          <small class="muted">It stays with the revision, and wins over the context.</small>
        </div>
      </div>
    ))}
  </section>
);
