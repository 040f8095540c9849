//! Addresses to listen on.

use std::{
    fmt, io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket},
    str::FromStr,
};

use socket2::{Domain, Socket, Type};

const BACKLOG: i32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListenAddress {
    /// `:PORT`: every IPv4 address, and every IPv6 address if the host has IPv6.
    All(u16),
    One(SocketAddr),
}

impl FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let port = text.strip_prefix(':').and_then(|port| port.parse().ok());
        let address = port.map(Self::All).or_else(|| text.parse().ok().map(Self::One));
        address.ok_or("must be IP:PORT, or :PORT for every address")
    }
}

impl fmt::Display for ListenAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All(port) => write!(f, ":{port}"),
            Self::One(address) => address.fmt(f),
        }
    }
}

impl ListenAddress {
    /// Port 0, which means any free port, stays as it is.
    pub fn on_next_port(self) -> Self {
        let next = |port: u16| if port == 0 { 0 } else { port.wrapping_add(1) };
        match self {
            Self::One(address) => Self::One(SocketAddr::new(address.ip(), next(address.port()))),
            Self::All(port) => Self::All(next(port)),
        }
    }

    pub fn with_port(self, port: u16) -> Self {
        match self {
            Self::All(_) => Self::All(port),
            Self::One(address) => Self::One(SocketAddr::new(address.ip(), port)),
        }
    }

    /// Binds a non-blocking listener.
    pub fn tcp(self) -> io::Result<TcpListener> {
        let socket = self.bind(Type::STREAM)?;
        socket.listen(BACKLOG)?;
        Ok(socket.into())
    }

    pub fn tokio_tcp(self) -> io::Result<tokio::net::TcpListener> {
        self.tcp()?.try_into()
    }

    pub fn tokio_udp(self) -> io::Result<tokio::net::UdpSocket> {
        UdpSocket::from(self.bind(Type::DGRAM)?).try_into()
    }

    fn bind(self, kind: Type) -> io::Result<Socket> {
        let bind = |address: SocketAddr| {
            let socket = Socket::new(Domain::for_address(address), kind, None)?;
            if address.is_ipv6() {
                socket.set_only_v6(false)?;
            }
            socket.set_reuse_address(kind == Type::STREAM)?;
            socket.set_nonblocking(true)?;
            socket.bind(&address.into()).map(|()| socket)
        };
        match self {
            Self::One(address) => bind(address),
            Self::All(port) => match bind((Ipv6Addr::UNSPECIFIED, port).into()) {
                Err(error) if error.kind() != io::ErrorKind::AddrInUse => {
                    bind((Ipv4Addr::UNSPECIFIED, port).into())
                }
                bound => bound,
            },
        }
    }
}
