const form = document.querySelector("form");

form.onsubmit = async (event) => {
  event.preventDefault();
  const outcome = form.querySelector(".outcome");
  try {
    const response = await fetch("/login", { method: "POST", body: form.password.value });
    if (response.ok) location.replace(`/${location.hash}`);
    else outcome.textContent = await response.text();
  } catch {
    outcome.textContent = "The display's server cannot be reached.";
  }
};
