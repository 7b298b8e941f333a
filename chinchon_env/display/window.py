"""A window for pictures."""

import os

import numpy as np

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame


class Window:
    """pygame has one window a process, so environments that render together share it."""

    def __init__(self, title: str, fps: float) -> None:
        self._title, self._fps, self._clock = title, fps, pygame.time.Clock()
        self._dismissed = False

    def show(self, picture: np.ndarray) -> None:
        """Wait for the frame's time, and show it. Once a user closes the window, do nothing."""
        if self._dismissed:
            return
        self._clock.tick(self._fps)
        frame = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        (pygame.display.get_surface() or self._open(frame.get_size())).blit(frame, (0, 0))
        pygame.display.flip()
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self._dismissed = True
            self.close()

    def _open(self, size: tuple[int, int]) -> pygame.Surface:
        try:
            pygame.display.init()
            pygame.display.set_caption(self._title)
            return pygame.display.set_mode(size)
        except pygame.error as error:
            raise OSError(f'cannot open a window ({error}); use render_mode="rgb_array"') from None

    def close(self) -> None:
        pygame.display.quit()
