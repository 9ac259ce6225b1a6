// A websocket that reconnects, and tells the server when it has drawn what it was sent.

// A refused websocket does not say why. The reload ends at the login page.
async function leaveIfLoggedOut() {
  const logout = document.querySelector("[data-logout]");
  if (!logout || logout.ariaBusy) return;
  const response = await fetch(logout.action, { headers: { "HX-Request": "true" } }).catch(() => null);
  if (response?.status === 401) location.reload();
}

export function connect(path, query, { opened, closed, apply }) {
  const url = new URL(path, location.href.replace(/^http/, "ws"));
  url.search = new URLSearchParams({ lang: document.documentElement.lang, ...query });
  let socket;
  let failures = 0;

  function send(message) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  }

  function open() {
    socket = new WebSocket(url);
    socket.onopen = () => opened?.();
    socket.onmessage = ({ data }) => {
      failures = 0;
      // A hidden tab draws no frames, so the server sends it nothing more until it is shown.
      requestAnimationFrame(() => send({ drawn: true }));
      JSON.parse(data).forEach(apply);
    };
    socket.onclose = () => {
      closed?.();
      leaveIfLoggedOut();
      setTimeout(open, Math.min(250 * 2 ** failures++, 3000));
    };
  }

  open();
  return send;
}
