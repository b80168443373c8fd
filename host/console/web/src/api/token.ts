// Unlike a cookie, local storage is kept from the other ports of the same host.
const key = "token";

export const token = () => localStorage.getItem(key);

export function setToken(value: string | null) {
  if (value === null) localStorage.removeItem(key);
  else localStorage.setItem(key, value);
  dispatchEvent(new Event("storage"));
}

/** Takes the token out of the link that serve prints, so that it is not shown or copied with the address. */
export function adoptLinkedToken() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) {
    history.replaceState(null, "", "#/");
    setToken(linked);
  }
}
