import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import net.cnri.util.StreamTable;
import net.handle.hdllib.*;
import net.handle.server.HandleStorageFactory;

/** Writes a new server's keys, site description and administrator. Arguments: folder, port, prefix. */
public class Setup {
    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        int port = Integer.parseInt(arguments[1]);

        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2048);
        KeyPair keys = generator.generateKeyPair();
        byte[] privateKey = Util.getBytesFromPrivateKey(keys.getPrivate());
        Path publicKey = folder.resolve("pubkey.bin");
        Files.write(folder.resolve("privkey.bin"), Util.encrypt(privateKey, null, Common.ENCRYPT_NONE));
        Files.write(publicKey, Util.getBytesFromPublicKey(keys.getPublic()));

        SiteInfo site = new SiteInfo(1, true, false, SiteInfo.HASH_TYPE_BY_ALL, "Haywain tests",
                InetAddress.getByName("127.0.0.1"), port, port, publicKey.toFile(), true);
        Files.writeString(folder.resolve("siteinfo.json"), GsonUtility.getGson().toJson(site));

        byte[] password = Util.encodeString(System.getenv("HANDLE_PASSWORD"));
        HandleValue[] values = {new HandleValue(300, Common.SECRET_KEY_TYPE, password)};
        values[0].setAnyoneCanRead(false);
        HandleStorage storage = HandleStorageFactory.getStorage(folder.toFile(), new StreamTable(), true);
        storage.createHandle(Util.encodeString(arguments[2] + "/ADMIN"), values);
        storage.shutdown();
    }
}
